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

CapabilityRoute route_video(Runtime& runtime, std::string capability, const VideoRequest& request) {
  CapabilityRoute found{.capability = std::move(capability), .model = runtime.models().default_video()};
  try {
    const VideoModel model = runtime.models().find_video(found.model, /*text_encoder=*/!request.embeddings);
    found.on_disk = !model.transformer.empty();
    found.route = runtime.route(request, model);
  } catch (const Error& error) {
    found.obstacle = error.what();
  }
  return found;
}

}  // namespace

std::vector<CapabilityRoute> route_capabilities(Runtime& runtime, const Preference& preference) {
  const auto speech = [&](const char* capability, const SpeechRequest& request) {
    return route_speech(runtime, capability, preference.applied_to(request));
  };
  const auto video = [&](const char* capability, const VideoRequest& request) {
    return route_video(runtime, capability, preference.applied_to(request));
  };
  return {speech("speech", {.text = "Hello."}),
          speech("voice_cloning", {.text = "Hello.", .ref_audio = "any"}),
          speech("voice_design", {.text = "Hello.", .instruct = "any"}),
          video("text_to_video", {}),
          video("image_to_video", {.images = {{.path = "any"}}}),
          video("prepared_embeddings", {.embeddings = "any"})};
}

EngineFacts gather_facts(Runtime& runtime, const std::string& engine) {
  try {
    return {.survey = runtime.survey(engine)};
  } catch (const Error& error) {
    return {.failure = error.what()};
  }
}

MachineFacts gather_facts(Runtime& runtime, const Preference& preference, bool every_engine) {
  MachineFacts facts{.hardware = runtime.hardware(),
                     .available_bytes = measure_memory().available_bytes,
                     .free_disk_bytes = free_disk_bytes(runtime.models().hub().settings().cache),
                     .models = runtime.models().list(),
                     .preference = preference};
  for (const ListedModel& model : facts.models) {
    if (model.kind.variant != ModelKind::Variant::video) continue;
    facts.video_quantization[model.name] = runtime.models().video_quantization(model);
  }
  facts.torch = gather_facts(runtime, kTorch);
  if (every_engine || facts.hardware.apple_silicon || preference.engine == kMlx)
    facts.mlx = gather_facts(runtime, kMlx);
  return facts;
}

}  // namespace kinevox
