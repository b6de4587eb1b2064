// What the routes that make clips share. Their requests name the user's own files until they are prepared.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "request/cloud.h"
#include "server/desktop/versions.h"

namespace kinevox::desktop {

// The client's names for kCloudModels, in their order. The first is also its name for the local model.
inline constexpr std::array<std::string_view, kCloudModels.size()> kPipelines = {"fast", "pro", "fast-2.5", "pro-2.5"};

const CloudModel& cloud_model(std::string_view pipeline);

// For a clip on footage that has no prompt, which the local pipeline needs.
inline constexpr const char* kPlainPrompt = "The same scene, with the same subjects, light and sound.";

// Gives the request its model and its way of encoding the prompt, or refuses it for want of either.
void make_local(VideoRequest& request, const Install& install, const Choices& choices, int status_without_encoder);

// Puts an upload that stands for it in the place of one of the user's files.
void refer(std::filesystem::path& file, Inputs& inputs, const Services& services);

// Where this machine cannot make the clip, the refusal offers the cloud.
NewJob prepare_clip(VideoRequest request, Inputs& inputs, const Services& services, const std::stop_token& stop);

// For a generation of that one job.
Slot::Prepare prepare_as_given(VideoRequest request, const Services& services);

// The answer to a request for a clip, once its generation has ended.
Json clip_answer(const Generation& generation, bool with_size = false);

}  // namespace kinevox::desktop
