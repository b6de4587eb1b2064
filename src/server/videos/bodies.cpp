#include <fmt/core.h>

#include "server/openai_body.h"
#include "server/videos/creation.h"

namespace kinevox::videos {
namespace {

constexpr std::string_view kCommon = R"(
  "prompt": {"type": "string", "minLength": 1},
  "model": {"type": "string", "description": "A name from /v1/models. The sora-2 names mean the default one."},
  "seed": {"type": "integer", "minimum": 0},
  "negative_prompt": {"type": "string", "description": "For a guided model."},
  "guidance_scale": {"type": "number", "description": "For a guided model: its cfg_scale."},
  "num_inference_steps": {"type": "integer", "description": "For a guided model: its steps."})";

constexpr std::string_view kCreation = R"(
  "seconds": {"type": ["string", "number"], "default": "4"},
  "size": {"type": "string", "default": "720x1280", "description": "Each side goes to the nearest multiple of 64."},
  "width": {"type": "integer"},
  "height": {"type": "integer"},
  "num_frames": {"type": "integer", "description": "8k+1."},
  "fps": {"type": ["number", "string"], "default": 24})";

constexpr std::string_view kEdit = R"(
  "start": {"type": ["number", "string"], "description": "In seconds. Without it, only the first frame is kept."},
  "end": {"type": ["number", "string"], "description": "Without it, the clip's."})";

constexpr std::string_view kExtension = R"(
  "seconds": {"type": ["string", "number"], "default": "4", "description": "To add."})";

std::string schema(std::string_view job_request, std::string_view fields) {
  return fmt::format(R"({{"type": "object", "description": "It may also have the other fields of {}.",
                         "required": ["prompt"], "properties": {{{}, {}}}}})",
                     job_request, kCommon, fields);
}

std::vector<http::Content> body(std::string_view job_request, std::string_view fields, std::string_view file,
                                std::string_view description) {
  const auto with_file = [&](bool form) {
    return schema(job_request, fmt::format("{}, {}", fields, file_properties(file, description, form)));
  };
  return {{http::kMultipart, with_file(true)}, {http::kJson, with_file(false)}};
}

}  // namespace

std::vector<http::Content> creation_body() {
  return body("a VideoJobRequest", kCreation, "input_reference", "The first frame.");
}

std::vector<http::Content> edit_body() { return body("a RetakeJobRequest", kEdit, "video", "The clip."); }

std::vector<http::Content> remix_body() { return {{http::kJson, schema("a RetakeJobRequest", kEdit)}}; }

std::vector<http::Content> extension_body() { return body("an ExtendJobRequest", kExtension, "video", "The clip."); }

}  // namespace kinevox::videos
