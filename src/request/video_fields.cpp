#include "request/video_fields.h"

#include "base/numbers.h"
#include "request/checks.h"
#include "request/common_fields.h"
#include "request/video_words.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

// Nothing for a word that is not wholly a number.
template <class T>
std::optional<T> number_in(const std::string& word) {
  T value{};
  const auto [stop, error] = read_number(word.data(), word.data() + word.size(), value);
  return error == std::errc{} && stop == word.data() + word.size() ? std::optional(value) : std::nullopt;
}

int parse_frame(const std::string& word) {
  if (const auto frame = word == "first" ? 0 : word == "last" ? -1 : number_in<int>(word)) return *frame;
  throw refusal("image.frame", fmt::format("'{}' is not a frame.", word), "Use a whole number, first or last.");
}

// With the upload's id in the place of the path.
ConditioningImage read_image(Fields& item) {
  ConditioningImage image;
  if (const auto word = item.word("image")) {
    image = parse_image(*word);
  } else {
    image = {.path = item.require<std::string>("file"),
             .frame = item.word("frame", parse_frame).value_or(image.frame),
             .strength = item.get<double>("strength").value_or(image.strength),
             .name = item.word("name")};
  }
  item.finish();
  return image;
}

void read_length(Fields& fields, VideoRequest& request) {
  if (const auto seconds = fields.word("seconds")) {
    request.predict_seconds = *seconds == "auto";
    request.seconds = number_in<double>(*seconds);
    if (!request.predict_seconds && !request.seconds) {
      throw refusal("seconds", fmt::format("'{}' is not understood.", *seconds), "Use a number, or auto.");
    }
  }
  request.frames = fields.get<int>("frames");
  request.fps = fields.word("fps", parse_fps).value_or(request.fps);
}

}  // namespace

VideoRequest read_video_request(Fields& fields, const PathOfUpload& path_of) {
  VideoRequest request{.prompt = fields.get<std::string>("prompt").value_or("")};
  read_common_fields(fields, request);
  for (Fields& item : fields.items("image", kMostImages)) {
    ConditioningImage& image = request.images.emplace_back(read_image(item));
    image.path = find_upload("image", image.path.string(), path_of);
  }
  request.resolution = fields.word("resolution", parse_resolution);
  request.aspect = fields.word("aspect", parse_aspect);
  request.size = fields.word("size", parse_size);
  read_length(fields, request);
  if (const auto id = fields.word("embeddings")) request.embeddings = find_upload("embeddings", *id, path_of);
  if (fields.get<bool>("save_embeddings").value_or(false)) request.save_embeddings.emplace();
  request.metadata = fields.on_by_default("metadata");
  request.memory_limit = fields.word("memory_limit", parse_memory_limit);
  request.allow_low_memory = fields.get<bool>("allow_low_memory").value_or(false);
  return request;
}

Json to_fields(const VideoRequest& request, const UploadOfPath& upload_of) {
  Json fields = common_fields("video", request);
  fields["prompt"] = request.prompt;
  for (const auto& [path, frame, strength, name] : request.images) {
    fields["image"].push_back(
        {{"file", upload_of(path)}, {"frame", frame == -1 ? Json("last") : Json(frame)}, {"strength", strength}});
    if (name) fields["image"].back()["name"] = *name;
  }
  if (request.resolution) fields["resolution"] = fmt::format("{}p", *request.resolution);
  if (request.aspect) fields["aspect"] = fmt::format("{}:{}", request.aspect->numerator, request.aspect->denominator);
  if (request.size) fields["size"] = fmt::format("{}x{}", request.size->width, request.size->height);
  if (request.seconds) fields["seconds"] = *request.seconds;
  if (request.predict_seconds) fields["seconds"] = "auto";
  if (request.frames) fields["frames"] = *request.frames;
  fields["fps"] = request.fps.denominator == 1 ? Json(request.fps.numerator) : Json(to_string(request.fps));
  if (request.embeddings) fields["embeddings"] = upload_of(*request.embeddings);
  if (request.save_embeddings) fields["save_embeddings"] = true;
  fields["metadata"] = request.metadata;
  if (request.memory_limit) fields["memory_limit"] = fmt::format("{}B", *request.memory_limit);
  if (request.allow_low_memory) fields["allow_low_memory"] = true;
  return fields;
}

}  // namespace kinevox
