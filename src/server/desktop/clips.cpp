#include "server/desktop/clips.h"

#include <algorithm>

#include "server/submission.h"

namespace kinevox::desktop {
namespace {

// A recipe would otherwise name the upload.
template <class Named>
void refer_by_name(Named& named, Inputs& inputs, const Services& services) {
  named.name = named.path.filename().string();
  refer(named.path, inputs, services);
}

void refer_all(VideoRequest& request, Inputs& inputs, const Services& services) {
  for (ConditioningImage& image : request.images) {
    is_for_cloud(request) ? refer(image.path, inputs, services) : refer_by_name(image, inputs, services);
  }
  for (Lora& lora : request.loras) refer_by_name(lora, inputs, services);
  if (request.audio) refer(*request.audio, inputs, services);
  if (request.control) refer(request.control->video, inputs, services);
  if (request.control && request.control->lora) refer_by_name(*request.control->lora, inputs, services);
  if (request.retake) refer(request.retake->clip, inputs, services);
  if (request.extension) refer(request.extension->clip, inputs, services);
}

// The sizes that this dialect asks for are all valid, so a refusal of one is the memory plan's.
bool is_beyond_machine(const Error& error) {
  const std::string& field = error.details().field;
  return field == "size" || field == "allow_low_memory" || error.code() == ErrorCode::out_of_memory;
}

}  // namespace

const CloudModel& cloud_model(std::string_view pipeline) {
  return kCloudModels.at(std::ranges::find(kPipelines, pipeline) - kPipelines.begin());
}

void make_local(VideoRequest& request, const Install& install, const Choices& choices, int status_without_encoder) {
  request.model = install.model;
  request.cloud_embeddings = choices.cloud_text;
  if (choices.cloud_text || install.has_encoder) return;
  throw failure(status_without_encoder, "",
                "TEXT_ENCODING_NOT_CONFIGURED: The text encoder is not on this machine, and Kinevox sends a prompt to "
                "the cloud only once you have chosen that.",
                "In Settings, under Text Encoding, download the local encoder, or give an LTX key and choose the API.");
}

void refer(std::filesystem::path& file, Inputs& inputs, const Services& services) {
  file = inputs.add(services.uploads.refer(file).id);
}

NewJob prepare_clip(VideoRequest request, Inputs& inputs, const Services& services, const std::stop_token& stop) {
  refer_all(request, inputs, services);
  try {
    return prepare_job(services, request, inputs, stop).job;
  } catch (const Error& error) {
    if (is_for_cloud(request) || request.control || !is_beyond_machine(error)) throw;
    throw failure(
        422, "INVALID_VIDEO_GENERATION_SPEC", error.details().cause,
        "Ask for a shorter or smaller clip, or in Settings give an LTX key and choose the LTX API for video.");
  }
}

Slot::Prepare prepare_as_given(VideoRequest request, const Services& services) {
  return [&services, request = std::move(request)](Inputs& inputs, const std::stop_token& stop) {
    return std::vector{prepare_clip(request, inputs, services, stop)};
  };
}

Json clip_answer(const Generation& generation, bool with_size) {
  if (generation.status != Generation::Status::complete) return {{"status", "cancelled"}};
  Json answer = {{"status", "complete"}, {"video_path", generation.results.at(0)}};
  if (!with_size) return answer;
  Json report = Json::parse(generation.report);
  answer["resolved_width"] = report["width"];
  answer["resolved_height"] = report["height"];
  return answer;
}

}  // namespace kinevox::desktop
