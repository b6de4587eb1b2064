#include "jobs/capabilities.h"

#include "jobs/speech_choice.h"

namespace kinevox {
namespace {

CapabilityRoute route_speech(Runtime& runtime, std::string capability, const SpeechRequest& request) {
  CapabilityRoute found{.capability = std::move(capability)};
  try {
    const ListedModel model = choose_speech(runtime.models(), request).model;
    found.model = model.name;
    found.on_disk = model.state == ListedModel::State::ready;
    found.route = runtime.route(request, model);
  } catch (const Error& error) {
    found.obstacle = error.what();
  }
  return found;
}

CapabilityRoute route_video(Runtime& runtime, std::string capability, std::optional<Device> device) {
  CapabilityRoute found{.capability = std::move(capability), .model = runtime.models().default_video()};
  try {
    found.on_disk = !runtime.models().find_video(found.model, /*text_encoder=*/true).transformer.empty();
    found.route = runtime.route(VideoRequest{.device = device}, found.model, found.on_disk);
  } catch (const Error& error) {
    found.obstacle = error.what();
  }
  return found;
}

}  // namespace

std::vector<CapabilityRoute> route_capabilities(Runtime& runtime, std::optional<Device> device) {
  return {route_speech(runtime, "speech", {.text = "Hello.", .device = device}),
          route_speech(runtime, "voice_cloning", {.text = "Hello.", .ref_audio = "any", .device = device}),
          route_speech(runtime, "voice_design", {.text = "Hello.", .instruct = "any", .device = device}),
          route_video(runtime, "text_to_video", device), route_video(runtime, "image_to_video", device)};
}

MachineFacts gather_facts(Runtime& runtime) {
  MachineFacts facts{.memory = measure_memory(),
                     .free_disk_bytes = free_disk_bytes(runtime.models().hub().settings().cache),
                     .models = runtime.models().list()};
  try {
    facts.worker = runtime.survey();
  } catch (const Error& error) {
    facts.worker_failure = error.what();
  }
  return facts;
}

}  // namespace kinevox
