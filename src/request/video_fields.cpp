#include "request/video_fields.h"

#include <algorithm>

#include "request/checks.h"
#include "request/clip_fields.h"
#include "request/cloud.h"
#include "request/common_fields.h"
#include "request/video_words.h"

namespace kinevox {
namespace {

using OrderedJson = nlohmann::ordered_json;

// A word() that must be there.
std::string required_word(Fields& fields, const char* name) {
  const std::optional<std::string> word = fields.word(name);
  return word ? *word : fields.require<std::string>(name);
}

std::optional<Control> read_control(Fields& fields, const PathOfUpload& path_of) {
  const auto video = read_upload(fields, "control", path_of);
  if (!video) {
    for (const char* name : {"control_type", "control_strength", "control_lora", "control_one_stage"}) {
      fields.refuse(name, "There is no control video for this to apply to.", "Give 'control' too.");
    }
    return std::nullopt;
  }
  Control control{.video = *video};
  control.type = fields.word("control_type", parse_control_type).value_or(control.type);
  control.strength = fields.get<double>("control_strength").value_or(control.strength);
  control.one_stage = fields.get<bool>("control_one_stage").value_or(false);
  for (Fields& item : fields.items("control_lora", 1)) control.lora = read_lora(item, "control_lora", path_of);
  return control;
}

void read_new_clip(Fields& fields, const PathOfUpload& path_of, VideoRequest& request) {
  read_scene_fields(fields, path_of, request);
  request.control = read_control(fields, path_of);
  if (const auto seconds = fields.word("seconds")) set_seconds(request, *seconds);
  request.frames = fields.get<int>("frames");
  request.embeddings = read_upload(fields, "embeddings", path_of);
  if (fields.get<bool>("save_embeddings").value_or(false)) request.save_embeddings.emplace();
  request.enhance = fields.get<bool>("enhance").value_or(false);
  request.camera_motion = fields.word("camera_motion");
  request.sound = fields.on_by_default("sound");
}

void read_footage(Fields& fields, const PathOfUpload& path_of, std::string_view kind, VideoRequest& request) {
  const auto file = [&](const char* name) { return find_upload(name, required_word(fields, name), path_of); };
  if (kind == "retake") {
    request.retake = {.clip = file("clip"),
                      .start = parse_time(required_word(fields, "start"), "start"),
                      .end = parse_time(required_word(fields, "end"), "end"),
                      .tracks = fields.word("tracks", parse_tracks).value_or(Retake::Tracks::both)};
    return;
  }
  if (kind == "extend") {
    request.extension = {.clip = file("clip"), .at = fields.word("at", parse_side).value_or(Extension::Side::end)};
  } else {
    request.bridge = {.clip = file("clip"), .next_clip = file("next_clip")};
  }
  if (const auto seconds = fields.word("seconds")) request.seconds = parse_time(*seconds, "seconds");
}

OrderedJson to_json(const Lora& lora, const UploadOfPath& upload_of) {
  OrderedJson json = {{"file", upload_of(lora.path)}, {"strength", lora.strength}};
  if (lora.name) json["name"] = *lora.name;
  return json;
}

void write_sources(const VideoRequest& request, const UploadOfPath& upload_of, OrderedJson& fields) {
  for (const auto& [path, frame, strength, name] : request.images) {
    fields["image"].push_back({{"file", upload_of(path)},
                               {"frame", frame == -1 ? OrderedJson("last") : OrderedJson(frame)},
                               {"strength", strength}});
    if (name) fields["image"].back()["name"] = *name;
  }
  if (request.audio) fields["audio"] = upload_of(*request.audio);
  if (const auto& control = request.control) {
    fields.update({{"control", upload_of(control->video)},
                   {"control_type", to_string(control->type)},
                   {"control_strength", control->strength}});
    if (control->lora) fields["control_lora"] = to_json(*control->lora, upload_of);
    if (control->one_stage) fields["control_one_stage"] = true;
  }
  if (const auto& retake = request.retake) {
    fields.update({{"clip", upload_of(retake->clip)},
                   {"start", retake->start},
                   {"end", retake->end},
                   {"tracks", to_string(retake->tracks)}});
  }
  if (const auto& extension = request.extension) {
    fields.update({{"clip", upload_of(extension->clip)}, {"at", to_string(extension->at)}});
  }
  if (const auto& bridge = request.bridge) {
    fields.update({{"clip", upload_of(bridge->clip)}, {"next_clip", upload_of(bridge->next_clip)}});
  }
}

void write_guidance(const Guidance& guidance, OrderedJson& fields) {
  const auto write = [&](const char* name, const auto& value) {
    if (value) fields[name] = *value;
  };
  write("steps", guidance.steps);
  write("negative_prompt", guidance.negative_prompt);
  write("cfg_scale", guidance.cfg_scale);
  write("audio_cfg_scale", guidance.audio_cfg_scale);
  write("stg_scale", guidance.stg_scale);
}

}  // namespace

bool is_video_kind(std::string_view kind) { return std::ranges::count(kVideoKinds, kind) > 0; }

VideoRequest read_video_request(Fields& fields, const PathOfUpload& path_of, std::string_view kind) {
  if (!is_video_kind(kind)) throw std::logic_error("another kind of job was read as a clip");
  VideoRequest request = read_clip_fields(fields, path_of);
  kind == "video" ? read_new_clip(fields, path_of, request) : read_footage(fields, path_of, kind, request);
  return request;
}

OrderedJson to_fields(const VideoRequest& request, const UploadOfPath& upload_of) {
  if (request.text_encoder) {
    throw refusal("text_encoder", "A server takes no path to a text encoder.",
                  "Add --local, or put the file in the folder of a model that it serves.");
  }
  OrderedJson fields = common_fields(kind_of(request), request);
  if (is_for_cloud(request)) fields.erase("seed");
  fields["prompt"] = request.prompt;
  write_sources(request, upload_of, fields);
  for (const Lora& lora : request.loras) fields["lora"].push_back(to_json(lora, upload_of));
  write_guidance(request.guidance, fields);
  if (request.resolution) fields["resolution"] = fmt::format("{}p", *request.resolution);
  write_shape(request, fields);
  if (request.seconds) fields["seconds"] = *request.seconds;
  if (request.predict_seconds) fields["seconds"] = "auto";
  if (request.frames) fields["frames"] = *request.frames;
  if (const auto fps = request.fps)
    fields["fps"] = fps->denominator == 1 ? OrderedJson(fps->numerator) : OrderedJson(to_string(*fps));
  if (request.embeddings) fields["embeddings"] = upload_of(*request.embeddings);
  if (request.save_embeddings) fields["save_embeddings"] = true;
  if (request.enhance) fields["enhance"] = true;
  if (request.cloud_embeddings) fields["cloud_embeddings"] = true;
  if (request.camera_motion) fields["camera_motion"] = *request.camera_motion;
  if (!request.sound) fields["sound"] = false;
  fields["metadata"] = request.metadata;
  if (request.quantize) fields["quantize"] = to_string(*request.quantize);
  if (request.quantize_text) fields["quantize_text"] = to_string(*request.quantize_text);
  if (request.memory_limit) fields["memory_limit"] = fmt::format("{}B", *request.memory_limit);
  if (request.allow_low_memory) fields["allow_low_memory"] = true;
  return fields;
}

}  // namespace kinevox
