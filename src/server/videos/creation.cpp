#include "server/videos/creation.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/wording.h"
#include "hub/hash.h"
#include "request/checks.h"
#include "request/common_fields.h"
#include "request/video_fields.h"
#include "server/base64.h"
#include "server/submission.h"
#include "server/wire.h"

namespace kinevox::videos {
namespace {

constexpr const char* kReference = "input_reference";

constexpr std::string_view kFields = R"(
  "prompt": {"type": "string", "minLength": 1},
  "model": {"type": "string", "description": "A name from /v1/models. The sora-2 names mean the default one."},
  "seconds": {"type": ["string", "number"], "default": "4"},
  "size": {"type": "string", "default": "720x1280", "description": "Each side goes to the nearest multiple of 64."},
  "seed": {"type": "integer", "minimum": 0},
  "width": {"type": "integer"},
  "height": {"type": "integer"},
  "num_frames": {"type": "integer", "description": "8k+1."},
  "fps": {"type": ["number", "string"], "default": 24})";

constexpr std::string_view kJsonReference = R"(
  "input_reference": {"type": "object", "description": "The first frame.", "properties": {
    "file_id": {"type": "string"}, "image_url": {"type": "string", "description": "A data URL."}}})";

constexpr std::string_view kFormReference = R"(
  "input_reference": {"type": "string", "format": "binary", "description": "The first frame."},
  "input_reference[file_id]": {"type": "string"},
  "input_reference[image_url]": {"type": "string", "description": "A data URL."})";

std::string schema_with(std::string_view reference) {
  return fmt::format(R"({{"type": "object", "description": "It may also have the fields of a VideoJobRequest.",
                         "required": ["prompt"], "properties": {{{}, {}}}}})",
                     kFields, reference);
}

struct Body {
  Fields fields;
  std::vector<http::FormFile> files;
  std::optional<Idempotency> idempotency;
};

Body read_body(const http::Request& request) {
  if (!request.has_form()) {
    nlohmann::json body = request.json();
    std::optional<Idempotency> idempotency = idempotency_of(request, body);
    return {.fields = Fields(std::move(body)), .idempotency = std::move(idempotency)};
  }
  http::Form form = request.form();
  nlohmann::json sent;
  for (const auto& [name, value] : form.fields) sent[name].push_back(value);
  for (const http::FormFile& file : form.files) {
    if (file.name != kReference) {
      throw refusal(printable(file.name), fmt::format("'{}' takes no file here.", printable(file.name)),
                    "Send the first frame as input_reference.");
    }
    sent[file.name].push_back(sha256(read_file(file.content.path())));
  }
  return {fields_of(form.fields), std::move(form.files), idempotency_of(request, sent)};
}

http::SpooledFile spool_data_url(const std::string& url, const Uploads& uploads) {
  const std::optional<std::string> content = from_data_url(url);
  if (!content) {
    throw refusal(kReference, "The image_url is not a data URL in base64, and a server fetches no other.",
                  "Write it as data:image/png;base64,iVBOR..., or send the file itself.");
  }
  http::SpooledFile file(uploads.spool_folder());
  file.append(*content);
  return file;
}

// A form spells an object's member as NAME[MEMBER].
std::vector<std::filesystem::path> read_references(Body& body, Inputs& inputs, const Uploads& uploads) {
  std::vector<std::filesystem::path> found;
  const auto read = [&](Fields& fields, const char* file_id, const char* image_url) {
    if (const auto id = fields.word(file_id)) found.push_back(find_upload(kReference, *id, inputs.finder()));
    if (const auto url = fields.get<std::string>(image_url)) found.push_back(inputs.add(spool_data_url(*url, uploads)));
  };
  for (const http::FormFile& file : body.files) found.push_back(inputs.add(file.content));
  read(body.fields, "input_reference[file_id]", "input_reference[image_url]");
  if (std::optional<Fields> reference = body.fields.object(kReference)) {
    read(*reference, "file_id", "image_url");
    reference->finish();
  }
  if (found.size() > 1) throw refusal(kReference, "There is more than one reference.", "Send one.");
  return found;
}

// The names that other servers of this API have added to it.
void read_extensions(Fields& fields, VideoRequest& video) {
  for (const char* name : {"negative_prompt", "guidance_scale", "num_inference_steps"}) {
    fields.refuse(name, fmt::format("LTX-2's distilled models take no {}: their steps are fixed, and unguided.", name),
                  "Leave it out.");
  }
  const std::optional<int> width = fields.get<int>("width");
  const std::optional<int> height = fields.get<int>("height");
  if (width && height && !video.size) {
    video.size = {*width, *height};
  } else if (width || height) {
    throw refusal(width ? "width" : "height", "The size is given twice, or only in part.",
                  "Give either size, or width and height.");
  }
  if (const std::optional<int> frames = fields.get<int>("num_frames")) {
    if (video.frames) throw refusal("num_frames", "The frames are given twice.", "Leave 'frames' out.");
    video.frames = frames;
  }
}

void apply_defaults(VideoRequest& video, const ModelPolicy& policy) {
  if (video.model && video.model->starts_with("sora-2") && !policy.served.contains(*video.model)) video.model.reset();
  if (!video.seconds && !video.predict_seconds && !video.frames) video.seconds = 4;
  if (video.size) {
    video.size = nearest_size(*video.size);
    return;
  }
  if (!video.resolution) video.resolution = 720;
  if (!video.aspect && video.images.empty()) video.aspect = {9, 16};
}

}  // namespace

Job create(const http::Request& request, const Services& services) {
  Body body = read_body(request);
  if (auto known = body.idempotency ? services.queue.replay(*body.idempotency) : std::nullopt) return *std::move(known);

  Inputs inputs(services.uploads);
  VideoRequest video = read_video_request(body.fields, inputs.finder());
  const bool has_images = !video.images.empty(), has_frames = video.frames.has_value();
  read_extensions(body.fields, video);
  for (const auto& file : read_references(body, inputs, services.uploads))
    video.images.insert(video.images.begin(), {.path = file});
  body.fields.finish();
  apply_defaults(video, services.settings.models);

  try {
    services.queue.check_room();
    NewJob job = prepare_job(services, std::move(video), inputs, request.stop()).job;
    job.idempotency = body.idempotency;
    return services.queue.submit(job).job;
  } catch (const Error& error) {  // The client is told of a field by the name that it gave it.
    Error::Details details = error.details();
    if (details.field == "image" && !has_images) details.field = kReference;
    if (details.field == "frames" && !has_frames) details.field = "num_frames";
    if (details.field == error.details().field) throw;
    throw Error(details);
  }
}

std::string json_schema() { return schema_with(kJsonReference); }

std::string form_schema() { return schema_with(kFormReference); }

}  // namespace kinevox::videos
