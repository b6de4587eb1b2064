#include <fmt/ranges.h>

#include "server/native/job_json.h"
#include "server/wire.h"

namespace kinevox::native {
namespace {

constexpr const char* kRoute = R"({
  "engine": {"type": "string"},
  "version": {"type": "string"},
  "device": {"type": "string"},
  "reason": {"type": "string"},
  "node": {"type": "string", "description": "In a cluster, once one has taken the job."},
  "quality_warning": {"type": "string", "description": "For video from quantised weights."},
  "fallback": {"type": "boolean", "description": "It is on the CPU though there is a GPU."}})";

constexpr const char* kProgress = R"({
  "phase": {"type": "string", "examples": ["waiting_for_lease", "warming", "speaking", "first_stage", "downloading"]},
  "step": {"type": "integer"},
  "steps": {"type": "integer", "description": "Of the phase; 0 if unknown. A download's are bytes."},
  "fraction": {"type": ["number", "null"], "description": "Of the whole job."},
  "eta_seconds": {"type": ["number", "null"], "description": "Of the job from a clip's first stage on, else of the phase."},
  "detail": {"type": "string"},
  "part": {"type": "integer", "description": "From 0. The phases begin again with each."},
  "parts": {"type": "integer"},
  "preview": {"type": ["string", "null"], "description": "The URL of a picture of the clip, once there is one."}})";

constexpr std::string_view kSpeechResult = R"(
  "format": {"type": "string"}, "sample_rate": {"type": "integer"}, "duration": {"type": "number"},
  "truncated": {"type": "boolean"}, "seed": {"type": "integer"}, "model": {"type": "string"},
  "voice": {"type": ["string", "null"]}, "speaker": {"type": ["string", "null"]},
  "engine": {"type": "string"}, "device": {"type": "string"}, "quantize": {"type": "string"},
  "pieces": {"type": "integer"}, "retries": {"type": "integer"})";

constexpr std::string_view kMadeByLines = R"(
  "title": {"type": ["string", "null"]},
  "chapters": {"type": "array", "items": {"type": "object", "required": ["title", "start"],
               "properties": {"title": {"type": "string"}, "start": {"type": "number"}}}},
  "lines": {"type": "object", "required": ["total", "made", "reused", "remade", "checked"], "properties": {
    "total": {"type": "integer"}, "made": {"type": "integer"}, "reused": {"type": "integer"},
    "remade": {"type": "integer", "description": "Those whose first take failed."}, "checked": {"type": "integer"}}},
  "verify_model": {"type": ["string", "null"]},
  "flagged": {"type": "array", "description": "The lines that no take got right.", "items": {
    "type": "object", "required": ["index", "start", "end", "text", "heard", "problem"], "properties": {
      "index": {"type": "integer"}, "start": {"type": "number"}, "end": {"type": "number"}, "text": {"type": "string"},
      "heard": {"type": ["string", "null"]}, "problem": {"type": "string"}}}})";

constexpr std::string_view kPlannedVideo = R"(
  "width": {"type": "integer"}, "height": {"type": "integer"}, "frames": {"type": "integer"},
  "fps": {"type": "number"}, "fps_fraction": {"type": "string"}, "duration": {"type": "number"},
  "window": {"type": "object", "description": "The most that the model works on at once.",
             "required": ["width", "height", "frames"],
             "properties": {"width": {"type": "integer"}, "height": {"type": "integer"}, "frames": {"type": "integer"}}},
  "parts": {"type": "integer", "description": "How many windows it makes."},
  "quantize": {"type": "string",
               "description": "How the transformer's blocks are held: none, fp8, 8, 4, or a GGUF type such as Q4_K."},
  "quantize_text": {"type": "string", "description": "The same for the text encoder's layers."})";

constexpr std::string_view kPlannedImage = R"(
  "width": {"type": "integer"}, "height": {"type": "integer"}, "steps": {"type": "integer"},
  "format": {"enum": ["png", "jpeg", "webp"]})";

constexpr std::string_view kPlacement = R"(
  "seed": {"type": ["integer", "null"], "description": "Null from the cloud."},
  "model": {"type": "string"}, "engine": {"type": "string"}, "device": {"type": "string"},
  "route_reason": {"type": "string"},
  "quality_warning": {"type": "string", "description": "If the weights are quantised."},
  "plan": {"$ref": "#/components/schemas/MemoryPlan"})";

constexpr const char* kMemoryPlan = R"({
  "peak_bytes": {"type": "integer"}, "available_bytes": {"type": "integer"},
  "resident_blocks": {"type": "integer"}, "streamed_blocks": {"type": "integer"},
  "pinned_bytes": {"type": "integer"}, "tile_size": {"type": ["integer", "null"]}})";

constexpr std::string_view kMadeVideo = R"(
  "encoder": {"type": "string", "description": "Of the picture: libx264 or h264_nvenc."},
  "sound": {"type": "boolean"}, "prompt_encoded": {"type": "boolean"},
  "enhanced_prompt": {"type": "string", "description": "With enhance, what the clip was made from."},
  "span": {"type": "object", "description": "Of footage: the frames that the model made, up to but without `end`.",
           "required": ["first", "end"], "properties": {"first": {"type": "integer"}, "end": {"type": "integer"}}},
  "loras": {"type": "array", "items": {"$ref": "#/components/schemas/LoraMatch"}},
  "speech": {"$ref": "#/components/schemas/SpeechResult", "description": "Of a talk from a text."},
  "embeddings": {"type": "string", "description": "With save_embeddings, the upload that holds them."})";

constexpr const char* kLoraMatch = R"({
  "name": {"type": "string"}, "strength": {"type": "number"},
  "matched": {"type": "integer", "description": "Of the file's tensors."}, "tensors": {"type": "integer"}})";

constexpr std::string_view kCosts = R"(
  "peak_memory_bytes": {"type": "integer"},
  "timings": {"type": "object", "additionalProperties": {"type": "number"}})";

constexpr std::string_view kOnDisk = R"("on_disk": {"type": "boolean"})";

constexpr std::string_view kPlannedTalk = R"(
  "prompt": {"type": "string", "description": "A talk's, which may be the default."},
  "speech_model": {"type": ["string", "null"]},
  "estimated": {"type": "boolean", "description": "A talk's speech is yet to be made, so its length is a guess."})";

constexpr const char* kPullResult = R"({
  "model": {"type": "string"}, "bytes": {"type": "integer"}, "downloaded_bytes": {"type": "integer"},
  "repaired": {"type": "array", "items": {"type": "string"}}})";

constexpr const char* kJob = R"({
  "id": {"type": "string"},
  "object": {"const": "job"},
  "kind": {"type": "string", "examples": ["speech", "video", "retake", "extend", "bridge", "talk", "image", "pull"]},
  "status": {"$ref": "#/components/schemas/JobStatus"},
  "request": {"type": ["object", "null"], "description": "As it was resolved, with its model, seed and size."},
  "route": {"anyOf": [{"$ref": "#/components/schemas/Route"}, {"type": "null"}]},
  "position": {"type": ["integer", "null"], "description": "While queued, how many jobs of its lane come first."},
  "progress": {"anyOf": [{"$ref": "#/components/schemas/JobProgress"}, {"type": "null"}]},
  "cancelling": {"type": "boolean"},
  "attempts": {"type": "integer"},
  "notes": {"type": "array", "items": {"type": "string"}},
  "warnings": {"type": "array", "items": {"type": "string"}},
  "result": {"anyOf": [{"$ref": "#/components/schemas/SpeechResult"}, {"$ref": "#/components/schemas/VideoResult"},
                       {"$ref": "#/components/schemas/ImageResult"}, {"$ref": "#/components/schemas/PullResult"},
                       {"type": "null"}]},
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
  "plan": {"anyOf": [{"$ref": "#/components/schemas/VideoPlan"}, {"$ref": "#/components/schemas/ImagePlan"},
                     {"type": "null"}]},
  "preview": {"type": ["object", "null"], "required": ["text", "pieces"],
              "properties": {"text": {"type": "string"}, "pieces": {"type": "array", "items": {"type": "string"}}}}})";

constexpr const char* kDeletion =
    R"({"id": {"type": "string"}, "object": {"type": "string"}, "deleted": {"const": true}})";

// The schema of an object that has all of these groups of properties.
std::string record_of(const std::vector<std::string_view>& groups, const std::vector<std::string>& sometimes) {
  return record_schema(fmt::format("{{{}}}", fmt::join(groups, ", ")), sometimes);
}

}  // namespace

void add_job_schemas(http::Routes& routes) {
  routes.add_schema("Job", record_schema(kJob));
  routes.add_schema("JobList", page_schema("Job"));
  routes.add_schema("JobStatus", R"({"enum": ["queued", "running", "succeeded", "failed", "cancelled"]})");
  routes.add_schema("JobProgress", record_schema(kProgress));
  routes.add_schema("Route", record_schema(kRoute, {"node", "quality_warning"}));
  routes.add_schema("SpeechResult", record_of({kSpeechResult, kCosts, kMadeByLines},
                                              {"title", "chapters", "lines", "verify_model", "flagged"}));
  // The stored results of earlier versions lack some.
  routes.add_schema("VideoResult", record_of({kPlannedVideo, kPlacement, kMadeVideo, kCosts},
                                             {"route_reason", "window", "parts", "loras", "quality_warning", "span",
                                              "speech", "embeddings", "quantize_text", "encoder", "enhanced_prompt"}));
  routes.add_schema("ImageResult", record_of({kPlannedImage, kPlacement, kCosts}, {"quality_warning"}));
  routes.add_schema("LoraMatch", record_schema(kLoraMatch));
  routes.add_schema("MemoryPlan", record_schema(kMemoryPlan));
  routes.add_schema("PullResult", record_schema(kPullResult));
  routes.add_schema("Deletion", record_schema(kDeletion));

  routes.add_schema("DryRun", record_schema(kDryRun));
  routes.add_schema("JobOrDryRun",
                    R"({"oneOf": [{"$ref": "#/components/schemas/Job"}, {"$ref": "#/components/schemas/DryRun"}]})");
  routes.add_schema("VideoPlan",
                    record_of({kPlannedVideo, kPlacement, kOnDisk, kPlannedTalk},
                              {"quality_warning", "prompt", "speech_model", "estimated", "quantize_text"}));
  routes.add_schema("ImagePlan", record_of({kPlannedImage, kPlacement, kOnDisk}, {"quality_warning"}));
}

}  // namespace kinevox::native
