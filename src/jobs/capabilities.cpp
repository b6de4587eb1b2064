#include "jobs/capabilities.h"

#include "hub/video_needs.h"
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

// A guided model that is on disk, or else the one to pull.
std::string guided_model(const Models& models) {
  for (const ListedModel& model : models.list()) {
    if (model.kind.variant != ModelKind::Variant::video || model.state != ListedModel::State::ready) continue;
    if (models.find_video(model.name, {.text_encoder = false}).guided) return model.name;
  }
  return "ltx-2.3-dev";
}

CapabilityRoute route_video(Runtime& runtime, std::string capability, const VideoRequest& request) {
  CapabilityRoute found{.capability = std::move(capability), .model = request.model.value()};
  try {
    const VideoModel model = runtime.models().find_video(found.model, needs_of(request));
    found.on_disk = !model.transformer.empty();
    found.route = runtime.route(request, model);
  } catch (const Error& error) {
    found.obstacle = error.what();
  }
  return found;
}

CapabilityRoute route_image(Runtime& runtime, std::string capability, const ImageRequest& request) {
  CapabilityRoute found{.capability = std::move(capability), .model = runtime.models().default_image()};
  try {
    const ImageModel model = runtime.models().find_image(found.model);
    found.on_disk = !model.folder.empty();
    found.route = runtime.route(request, model);
  } catch (const Error& error) {
    found.obstacle = error.what();
  }
  return found;
}

CapabilityRoute route_transcription(Runtime& runtime, const SpeechRequest& placement) {
  CapabilityRoute found{.capability = "transcription", .model = runtime.models().default_whisper()};
  try {
    found.on_disk = !runtime.models().find_whisper(found.model).folder.empty();
    found.route = runtime.route(placement, {.name = found.model, .kind = {ModelKind::Variant::whisper}});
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
  const std::string usual = runtime.models().default_video();
  const auto video = [&](const char* capability, VideoRequest request) {
    if (!request.model) request.model = usual;
    return route_video(runtime, capability, preference.applied_to(std::move(request)));
  };
  const auto image = [&](const char* capability, const ImageRequest& request) {
    return route_image(runtime, capability, preference.applied_to(request));
  };
  return {speech("speech", {.text = "Hello."}),
          speech("voice_cloning", {.text = "Hello.", .ref_audio = "any"}),
          speech("voice_design", {.text = "Hello.", .instruct = "any"}),
          route_transcription(runtime, preference.applied_to(SpeechRequest())),
          video("text_to_video", {}),
          video("image_to_video", {.images = {{.path = "any"}}}),
          video("prepared_embeddings", {.embeddings = "any"}),
          video("lora", {.loras = {{.path = "any"}}}),
          video("guided_video", {.model = guided_model(runtime.models())}),
          video("audio_to_video", {.audio = "any"}),
          video("talk", {.images = {{.path = "any"}}, .audio = "any"}),
          video("retake", {.retake = Retake()}),
          video("extend", {.extension = Extension()}),
          video("bridge", {.bridge = Bridge()}),
          video("ic_lora", {.control = Control()}),
          video("ic_lora_depth", {.control = Control{.type = Control::Type::depth}}),
          image("image", {}),
          image("image_to_image", {.image = "any"})};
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
