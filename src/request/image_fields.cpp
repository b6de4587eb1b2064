#include "request/image_fields.h"

#include "base/wording.h"
#include "request/checks.h"
#include "request/common_fields.h"
#include "request/video_words.h"

namespace kinevox {

ImageRequest read_image_request(Fields& fields, const PathOfUpload& path_of) {
  ImageRequest request{.prompt = fields.get<std::string>("prompt").value_or("")};
  read_common_fields(fields, request);
  request.image = read_upload(fields, "image", path_of);
  request.strength = fields.get<double>("strength");
  request.size = fields.word("size", parse_size);
  request.aspect = fields.word("aspect", parse_aspect);
  request.steps = fields.get<int>("steps");
  request.format = fields.word("format", parse_image_format).value_or(request.format);
  request.quality = fields.get<int>("quality");
  request.metadata = fields.on_by_default("metadata");
  request.memory_limit = fields.word("memory_limit", parse_memory_limit);
  return request;
}

nlohmann::ordered_json to_fields(const ImageRequest& request, const UploadOfPath& upload_of) {
  nlohmann::ordered_json fields = common_fields("image", request);
  fields["prompt"] = request.prompt;
  if (request.image) fields["image"] = upload_of(*request.image);
  if (request.strength) fields["strength"] = *request.strength;
  write_shape(request, fields);
  if (request.steps) fields["steps"] = *request.steps;
  fields["format"] = to_string(request.format);
  if (request.quality) fields["quality"] = *request.quality;
  fields["metadata"] = request.metadata;
  if (request.memory_limit) fields["memory_limit"] = fmt::format("{}B", *request.memory_limit);
  return fields;
}

ImageFormat parse_image_format(std::string_view name) {
  for (const ImageFormat format : {ImageFormat::png, ImageFormat::jpeg, ImageFormat::webp}) {
    if (same_name(same_name(name, "jpg") ? "jpeg" : name, to_string(format))) return format;
  }
  throw refusal("format", fmt::format("There is no image format called '{}'.", printable(name)),
                "Use png, jpeg or webp.");
}

std::string_view to_string(ImageFormat format) {
  return format == ImageFormat::png ? "png" : format == ImageFormat::jpeg ? "jpeg" : "webp";
}

}  // namespace kinevox
