#include <fmt/ranges.h>

#include "base/wording.h"
#include "server/native/job_json.h"

namespace kinevox::native {
namespace {

constexpr const char* kFileId = R"({"type": "string", "description": "An upload's id, or a succeeded job's."})";

constexpr std::string_view kCommonFields = R"(
  "model": {"type": "string", "description": "A name from /v1/models. Without one, the server chooses."},
  "seed": {"type": "integer", "minimum": 0, "maximum": 18446744073709551615},
  "device": {"type": "string", "examples": ["auto", "cpu", "cuda:0", "metal"]},
  "engine": {"type": "string", "examples": ["auto", "torch", "mlx", "cloud"],
             "description": "`cloud` is a paid service, for a video, a retake or an extension."},
  "dry_run": {"type": "boolean", "description": "Check and resolve the request, and queue nothing."})";

constexpr std::string_view kSpeechFields = R"(
  "text": {"type": "string", "minLength": 1},
  "voice": {"type": "string"},
  "speaker": {"type": ["string", "integer"]},
  "language": {"type": "string"},
  "instruct": {"type": "string"},
  "ref_audio": {"$ref": "#/components/schemas/FileId"},
  "ref_text": {"type": "string"},
  "normalize": {"type": "boolean", "default": true},
  "no_normalize": {"type": "boolean"},
  "preview": {"type": "boolean", "description": "A dry run that also shows the text as the model would get it."},
  "temperature": {"type": "number", "minimum": 0, "maximum": 10},
  "top_k": {"type": "integer", "minimum": 0, "maximum": 1000000},
  "top_p": {"type": "number", "minimum": 0, "maximum": 1},
  "subtalker_temperature": {"type": "number", "minimum": 0, "maximum": 10},
  "subtalker_top_k": {"type": "integer", "minimum": 0, "maximum": 1000000},
  "subtalker_top_p": {"type": "number", "minimum": 0, "maximum": 1},
  "repetition_penalty": {"type": "number", "minimum": 0.1, "maximum": 10},
  "max_tokens": {"type": "integer", "minimum": 2, "maximum": 1000000000},
  "cfg_scale": {"type": "number", "minimum": 0, "maximum": 10},
  "steps": {"type": "integer", "minimum": 1, "maximum": 100},
  "solver": {"enum": ["sde", "ode"]},
  "quantize": {"enum": ["none", "8", "4", 8, 4]},
  "format": {"enum": ["wav", "mp3", "opus", "flac", "aac", "m4a", "m4b", "pcm"], "default": "wav"},
  "sample_rate": {"type": "integer", "minimum": 8000, "maximum": 96000},
  "speed": {"type": "number", "minimum": 0.25, "maximum": 4, "default": 1})";

constexpr std::string_view kBookFields = R"(
  "lines": {"type": "boolean", "description": "Make it line by line. That is the default for a text of 2,000 bytes."},
  "no_lines": {"type": "boolean"},
  "document": {"$ref": "#/components/schemas/FileId", "description": "Text, Markdown or EPUB, in the place of `text`."},
  "text_format": {"enum": ["text", "markdown", "epub", "script"], "description": "By default, the document's name tells."},
  "cast": {"type": "array", "maxItems": 64, "description": "The voices of a script's speakers.",
           "items": {"type": "object", "required": ["speaker", "voice"], "additionalProperties": false,
                     "properties": {"speaker": {"type": "string"}, "voice": {"type": "string"}}}},
  "verify": {"type": "boolean", "description": "Check each line. That is the default, if the server has Whisper."},
  "no_verify": {"type": "boolean"},
  "verify_model": {"type": "string"},
  "takes": {"type": "integer", "minimum": 1, "maximum": 20, "default": 3, "description": "The most of one line."},
  "edits": {"type": "array", "maxItems": 10000, "description": "What remaking lines has changed.",
            "items": {"type": "object", "required": ["index"], "additionalProperties": false, "properties": {
              "index": {"type": "integer", "minimum": 0},
              "text": {"type": "string", "minLength": 1, "maxLength": 1000},
              "round": {"type": "integer", "minimum": 0, "maximum": 1000000, "description": "Each has other takes."}}}})";

constexpr std::string_view kRenderFields = R"(
  "prompt": {"type": "string"},
  "steps": {"type": "integer", "minimum": 1, "description": "Of an image, or of a guided model's clip."},
  "metadata": {"type": "boolean", "default": true},
  "no_metadata": {"type": "boolean"},
  "memory_limit": {"type": ["string", "number"], "examples": ["12GiB"]})";

constexpr std::string_view kClipFields = R"(
  "lora": {"anyOf": [{"$ref": "#/components/schemas/Lora"},
                     {"type": "array", "maxItems": 16, "items": {"$ref": "#/components/schemas/Lora"}}]},
  "negative_prompt": {"type": "string", "description": "This and the three scales are for a guided model."},
  "cfg_scale": {"type": "number"},
  "audio_cfg_scale": {"type": "number"},
  "stg_scale": {"type": "number"},
  "resolution": {"enum": ["540p", "720p", "1080p", "1440p", "2160p"],
                 "description": "On footage, the most that the model works at. The last two are the cloud's."},
  "cloud_embeddings": {"type": "boolean", "description": "The LTX cloud encodes the prompt for a clip made here."},
  "quantize": {"enum": ["none", "fp8", "8", "4", 8, 4], "description": "How to hold the transformer's blocks."},
  "quantize_text": {"enum": ["none", "8", "4", 8, 4], "description": "How to hold the text encoder's layers."},
  "allow_low_memory": {"type": "boolean", "description": "Try even on a Mac with less than 15 GB of memory."})";

constexpr std::string_view kShapeFields = R"(
  "aspect": {"type": "string", "examples": ["9:16"]},
  "size": {"type": "string", "examples": ["896x512"]})";

constexpr std::string_view kSceneFields = R"(
  "image": {"anyOf": [{"$ref": "#/components/schemas/ConditioningImage"},
                      {"type": "array", "maxItems": 32, "items": {"$ref": "#/components/schemas/ConditioningImage"}}]},
  "audio": {"$ref": "#/components/schemas/FileId", "description": "The clip's sound, which the picture follows."},
  "fps": {"type": ["number", "string"], "default": 24, "examples": [25, "30000/1001"]})";

constexpr std::string_view kVideoFields = R"(
  "seconds": {"anyOf": [{"type": "number", "minimum": 0.1, "maximum": 60}, {"const": "auto"}]},
  "frames": {"type": "integer", "minimum": 1, "maximum": 2001, "description": "8k+1."},
  "control": {"$ref": "#/components/schemas/FileId", "description": "A video whose structure the clip follows."},
  "control_type": {"enum": ["as_given", "canny", "depth"], "default": "as_given"},
  "control_strength": {"type": "number", "default": 1},
  "control_one_stage": {"type": "boolean", "default": false, "description": "Keep the IC-LoRA in force to the end."},
  "control_lora": {"$ref": "#/components/schemas/Lora", "description": "In the place of the model's own IC-LoRA."},
  "enhance": {"type": "boolean", "description": "Gemma 3 first rewrites the prompt in detail."},
  "camera_motion": {"enum": ["static", "focus_shift", "dolly_in", "dolly_out", "dolly_left", "dolly_right", "jib_up",
                             "jib_down"], "description": "For the cloud's Pro models."},
  "sound": {"type": "boolean", "default": true, "description": "Only a clip that follows no sound can be without."},
  "no_sound": {"type": "boolean"},
  "embeddings": {"$ref": "#/components/schemas/FileId"},
  "save_embeddings": {"type": "boolean", "description": "Keep them as an upload, which the result names."})";

constexpr std::string_view kRetakeFields = R"(
  "clip": {"$ref": "#/components/schemas/FileId"},
  "start": {"type": ["number", "string"], "examples": [12.5, "1:02.5"]},
  "end": {"type": ["number", "string"]},
  "tracks": {"enum": ["both", "picture", "sound"], "default": "both"})";

constexpr std::string_view kExtendFields = R"(
  "clip": {"$ref": "#/components/schemas/FileId"},
  "seconds": {"type": ["number", "string"], "description": "To add."},
  "at": {"enum": ["end", "start"], "default": "end"})";

constexpr std::string_view kBridgeFields = R"(
  "clip": {"$ref": "#/components/schemas/FileId"},
  "next_clip": {"$ref": "#/components/schemas/FileId"},
  "seconds": {"type": ["number", "string"], "description": "Between the two."})";

constexpr std::string_view kTalkFields = R"(
  "text": {"type": "string", "minLength": 1, "description": "In the place of `audio`."},
  "voice": {"type": "string"},
  "speech_model": {"type": "string"},
  "subtitles": {"enum": ["sentence", "word"], "description": "Adds a subtitle track, timed so."},
  "language": {"type": "string"},
  "speed": {"type": "number", "minimum": 0.25, "maximum": 4, "default": 1})";

constexpr std::string_view kImageFields = R"(
  "image": {"$ref": "#/components/schemas/FileId", "description": "To start from."},
  "strength": {"type": "number", "maximum": 1, "description": "How far to leave it."},
  "format": {"enum": ["png", "jpeg", "webp"], "default": "png"},
  "quality": {"type": "integer", "minimum": 1, "maximum": 100, "description": "Of JPEG and WebP."})";

constexpr const char* kImage = R"({"anyOf": [
  {"type": "string", "description": "ID, ID@FRAME or ID@FRAME:STRENGTH."},
  {"type": "object", "required": ["file"], "additionalProperties": false, "properties": {
    "file": {"$ref": "#/components/schemas/FileId"},
    "name": {"type": "string", "description": "What the clip's recipe calls it, in the place of that id."},
    "frame": {"anyOf": [{"type": "integer", "minimum": 0}, {"enum": ["first", "last"]}], "default": 0},
    "strength": {"type": "number", "minimum": 0, "maximum": 1, "default": 1}}}]})";

constexpr const char* kLora = R"({"anyOf": [
  {"type": "string", "description": "ID or ID:STRENGTH."},
  {"type": "object", "required": ["file"], "additionalProperties": false, "properties": {
    "file": {"$ref": "#/components/schemas/FileId"},
    "name": {"type": "string", "description": "What the result and the recipe call it, in the place of that id."},
    "strength": {"type": "number", "default": 1}}}]})";

}  // namespace

void add_request_schemas(http::Routes& routes) {
  std::vector<std::string> all;
  const auto add = [&](const std::string& kind, std::string_view required,
                       const std::vector<std::string_view>& groups) {
    routes.add_schema(kind + "JobRequest",
                      fmt::format(R"({{"type": "object", "required": ["kind"{}], "additionalProperties": false,
                                       "properties": {{"kind": {{"const": "{}"}}, {}, {}}}}})",
                                  required, lower_case(kind), kCommonFields, fmt::join(groups, ", ")));
    all.push_back(fmt::format(R"({{"$ref": "#/components/schemas/{}JobRequest"}})", kind));
  };
  add("Speech", "", {kSpeechFields, kBookFields});
  add("Video", "", {kRenderFields, kClipFields, kShapeFields, kSceneFields, kVideoFields});
  add("Retake", R"(, "prompt", "clip", "start", "end")", {kRenderFields, kClipFields, kRetakeFields});
  add("Extend", R"(, "prompt", "clip")", {kRenderFields, kClipFields, kExtendFields});
  add("Bridge", R"(, "prompt", "clip", "next_clip")", {kRenderFields, kClipFields, kBridgeFields});
  add("Talk", R"(, "image")", {kRenderFields, kClipFields, kShapeFields, kSceneFields, kTalkFields});
  add("Image", R"(, "prompt")", {kRenderFields, kShapeFields, kImageFields});
  routes.add_schema("JobRequest", fmt::format(R"({{"oneOf": [{}]}})", fmt::join(all, ", ")));
  routes.add_schema("FileId", kFileId);
  routes.add_schema("ConditioningImage", kImage);
  routes.add_schema("Lora", kLora);
}

}  // namespace kinevox::native
