#include <fmt/core.h>

#include "server/native/job_json.h"
#include "server/wire.h"

namespace kinevox::native {
namespace {

constexpr std::string_view kCommonFields = R"(
  "model": {"type": "string", "description": "A name from /v1/models. Without one, the server chooses."},
  "seed": {"type": "integer", "minimum": 0, "maximum": 18446744073709551615},
  "device": {"type": "string", "examples": ["auto", "cpu", "cuda:0", "metal"]},
  "engine": {"type": "string", "examples": ["auto", "torch", "mlx"]},
  "dry_run": {"type": "boolean", "description": "Check and resolve the request, and queue nothing."})";

constexpr std::string_view kSpeechFields = R"(
  "text": {"type": "string", "minLength": 1},
  "voice": {"type": "string"},
  "speaker": {"type": ["string", "integer"]},
  "language": {"type": "string"},
  "instruct": {"type": "string"},
  "ref_audio": {"type": "string", "description": "An upload's id."},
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
  "format": {"enum": ["wav", "mp3", "opus", "flac", "aac", "m4a", "pcm"], "default": "wav"},
  "sample_rate": {"type": "integer", "minimum": 8000, "maximum": 96000},
  "speed": {"type": "number", "minimum": 0.25, "maximum": 4, "default": 1})";

constexpr std::string_view kVideoFields = R"(
  "prompt": {"type": "string"},
  "image": {"anyOf": [{"$ref": "#/components/schemas/ConditioningImage"},
                      {"type": "array", "maxItems": 32, "items": {"$ref": "#/components/schemas/ConditioningImage"}}]},
  "resolution": {"enum": ["540p", "720p", "1080p"]},
  "aspect": {"type": "string", "examples": ["9:16"]},
  "size": {"type": "string", "examples": ["896x512"]},
  "seconds": {"anyOf": [{"type": "number", "minimum": 0.1, "maximum": 60}, {"const": "auto"}]},
  "frames": {"type": "integer", "minimum": 1, "maximum": 2001, "description": "8k+1."},
  "fps": {"type": ["number", "string"], "default": 24, "examples": [25, "30000/1001"]},
  "embeddings": {"type": "string", "description": "An upload's id."},
  "save_embeddings": {"type": "boolean", "description": "Keep them as an upload, which the result names."},
  "metadata": {"type": "boolean", "default": true},
  "no_metadata": {"type": "boolean"},
  "memory_limit": {"type": ["string", "number"], "examples": ["12GiB"]},
  "allow_low_memory": {"type": "boolean", "description": "Try even on a Mac with less than 15 GB of memory."})";

constexpr const char* kImage = R"({"anyOf": [
  {"type": "string", "description": "ID, ID@FRAME or ID@FRAME:STRENGTH, where ID is an upload's."},
  {"type": "object", "required": ["file"], "additionalProperties": false, "properties": {
    "file": {"type": "string", "description": "An upload's id."},
    "name": {"type": "string", "description": "What the clip's recipe calls it, in the place of that id."},
    "frame": {"anyOf": [{"type": "integer", "minimum": 0}, {"enum": ["first", "last"]}], "default": 0},
    "strength": {"type": "number", "minimum": 0, "maximum": 1, "default": 1}}}]})";

constexpr const char* kRoute = R"({
  "engine": {"type": "string"},
  "version": {"type": "string"},
  "device": {"type": "string"},
  "reason": {"type": "string"},
  "quality_warning": {"type": "string", "description": "For video from quantised weights."},
  "fallback": {"type": "boolean", "description": "It is on the CPU though there is a GPU."}})";

constexpr const char* kProgress = R"({
  "phase": {"type": "string", "examples": ["waiting_for_lease", "warming", "speaking", "first_stage", "downloading"]},
  "step": {"type": "integer"},
  "steps": {"type": "integer", "description": "Of the phase; 0 if unknown. A download's are bytes."},
  "fraction": {"type": ["number", "null"], "description": "Of the whole job."},
  "eta_seconds": {"type": ["number", "null"], "description": "Of the phase; in a video's stages, of both."},
  "detail": {"type": "string"}})";

constexpr const char* kSpeechResult = R"({
  "format": {"type": "string"}, "sample_rate": {"type": "integer"}, "duration": {"type": "number"},
  "truncated": {"type": "boolean"}, "seed": {"type": "integer"}, "model": {"type": "string"},
  "voice": {"type": ["string", "null"]}, "speaker": {"type": ["string", "null"]},
  "engine": {"type": "string"}, "device": {"type": "string"}, "quantize": {"type": "string"},
  "pieces": {"type": "integer"}, "retries": {"type": "integer"}, "peak_memory_bytes": {"type": "integer"},
  "timings": {"type": "object", "additionalProperties": {"type": "number"}}})";

constexpr std::string_view kPlannedVideo = R"(
  "width": {"type": "integer"}, "height": {"type": "integer"}, "frames": {"type": "integer"},
  "fps": {"type": "number"}, "fps_fraction": {"type": "string"}, "duration": {"type": "number"},
  "seed": {"type": "integer"}, "model": {"type": "string"}, "engine": {"type": "string"}, "device": {"type": "string"},
  "route_reason": {"type": "string"},
  "quality_warning": {"type": "string", "description": "If the weights are quantised."},
  "plan": {"$ref": "#/components/schemas/MemoryPlan"})";

constexpr const char* kMemoryPlan = R"({
  "peak_bytes": {"type": "integer"}, "available_bytes": {"type": "integer"},
  "resident_blocks": {"type": "integer"}, "streamed_blocks": {"type": "integer"},
  "pinned_bytes": {"type": "integer"}, "tile_size": {"type": ["integer", "null"]}})";

constexpr std::string_view kMadeVideo = R"(
  "sound": {"type": "boolean"}, "prompt_encoded": {"type": "boolean"}, "peak_memory_bytes": {"type": "integer"},
  "timings": {"type": "object", "additionalProperties": {"type": "number"}},
  "embeddings": {"type": "string", "description": "With save_embeddings, the upload that holds them."})";

constexpr const char* kPullResult = R"({
  "model": {"type": "string"}, "bytes": {"type": "integer"}, "downloaded_bytes": {"type": "integer"},
  "repaired": {"type": "array", "items": {"type": "string"}}})";

constexpr const char* kJob = R"({
  "id": {"type": "string"},
  "object": {"const": "job"},
  "kind": {"type": "string", "examples": ["speech", "video", "pull"]},
  "status": {"$ref": "#/components/schemas/JobStatus"},
  "request": {"type": ["object", "null"], "description": "As it was resolved, with its model, seed and size."},
  "route": {"anyOf": [{"$ref": "#/components/schemas/Route"}, {"type": "null"}]},
  "position": {"type": ["integer", "null"], "description": "While queued, how many jobs of its kind come first."},
  "progress": {"anyOf": [{"$ref": "#/components/schemas/JobProgress"}, {"type": "null"}]},
  "cancelling": {"type": "boolean"},
  "attempts": {"type": "integer"},
  "notes": {"type": "array", "items": {"type": "string"}},
  "warnings": {"type": "array", "items": {"type": "string"}},
  "result": {"anyOf": [{"$ref": "#/components/schemas/SpeechResult"}, {"$ref": "#/components/schemas/VideoResult"},
                       {"$ref": "#/components/schemas/PullResult"}, {"type": "null"}]},
  "content": {"type": ["object", "null"], "required": ["url", "bytes"],
              "properties": {"url": {"type": "string"}, "bytes": {"type": "integer"}}},
  "error": {"anyOf": [{"$ref": "#/components/schemas/Error/properties/error"}, {"type": "null"}]},
  "created_at": {"type": "number", "description": "In seconds since 1970."},
  "started_at": {"type": ["number", "null"]},
  "finished_at": {"type": ["number", "null"]}})";

constexpr const char* kDryRun = R"({
  "object": {"const": "job.dry_run"},
  "request": {"type": "object"},
  "route": {"$ref": "#/components/schemas/Route"},
  "notes": {"type": "array", "items": {"type": "string"}},
  "plan": {"anyOf": [{"$ref": "#/components/schemas/VideoPlan"}, {"type": "null"}]},
  "preview": {"type": ["object", "null"], "required": ["text", "pieces"],
              "properties": {"text": {"type": "string"}, "pieces": {"type": "array", "items": {"type": "string"}}}}})";

constexpr const char* kDeletion =
    R"({"id": {"type": "string"}, "object": {"type": "string"}, "deleted": {"const": true}})";

std::string request_schema(std::string_view kind, std::string_view required, std::string_view fields) {
  return fmt::format(R"({{"type": "object", "required": [{}], "additionalProperties": false,
                         "properties": {{"kind": {{"const": "{}"}}, {}, {}}}}})",
                     required, kind, kCommonFields, fields);
}

std::string either(std::string_view one, std::string_view other) {
  return fmt::format(R"({{"oneOf": [{{"$ref": "#/components/schemas/{}"}}, {{"$ref": "#/components/schemas/{}"}}]}})",
                     one, other);
}

}  // namespace

void add_job_schemas(http::Routes& routes) {
  routes.add_schema("JobRequest", either("SpeechJobRequest", "VideoJobRequest"));
  routes.add_schema("SpeechJobRequest", request_schema("speech", R"("kind", "text")", kSpeechFields));
  routes.add_schema("VideoJobRequest", request_schema("video", R"("kind")", kVideoFields));
  routes.add_schema("ConditioningImage", kImage);

  routes.add_schema("Job", record_schema(kJob));
  routes.add_schema("JobList", page_schema("Job"));
  routes.add_schema("JobStatus", R"({"enum": ["queued", "running", "succeeded", "failed", "cancelled"]})");
  routes.add_schema("JobProgress", record_schema(kProgress));
  routes.add_schema("Route", record_schema(kRoute, {"quality_warning"}));
  routes.add_schema("SpeechResult", record_schema(kSpeechResult));
  routes.add_schema("VideoResult", record_schema(fmt::format("{{{}, {}}}", kPlannedVideo, kMadeVideo),
                                                 {"route_reason", "quality_warning", "embeddings"}));
  routes.add_schema("MemoryPlan", record_schema(kMemoryPlan));
  routes.add_schema("PullResult", record_schema(kPullResult));
  routes.add_schema("Deletion", record_schema(kDeletion));

  routes.add_schema("DryRun", record_schema(kDryRun));
  routes.add_schema("JobOrDryRun", either("Job", "DryRun"));
  routes.add_schema(
      "VideoPlan",
      record_schema(fmt::format(R"({{{}, "on_disk": {{"type": "boolean"}}}})", kPlannedVideo), {"quality_warning"}));
}

}  // namespace kinevox::native
