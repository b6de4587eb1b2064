// The fields of a job of any kind, in JSON or as a form. One that is valid comes back from the queue's store unchanged.
#include <nlohmann/json.hpp>

#include "fuzz/harness.h"
#include "request/book_fields.h"
#include "request/cloud.h"
#include "request/image_fields.h"
#include "request/image_rules.h"
#include "request/talk_fields.h"
#include "request/video_fields.h"
#include "server/http/request.h"
#include "server/http/syntax.h"

namespace kinevox {
namespace {

std::filesystem::path as_path(const std::string& id) { return id; }
std::string as_id(const std::filesystem::path& file) { return file; }

// `read` also validates.
template <class Read>
void read_and_store(Fields& fields, const Read& read) {
  const std::string stored = to_fields(read(fields), as_id).dump();
  fields.finish();
  Fields again(nlohmann::json::parse(stored));
  require(accepts([&] { require(to_fields(read(again), as_id).dump() == stored); }));
}

Fields fields_of(std::string_view input) {
  if (input.starts_with('{')) return Fields(nlohmann::json::parse(input, nullptr, /*allow_exceptions=*/false));
  std::vector<std::pair<std::string, std::string>> values;
  for (const auto& [name, value] : http::parse_pairs(input, http::kMaxFormFields, "The form")) {
    values.emplace_back(name, value);
  }
  return Fields::of_text(values);
}

}  // namespace

void fuzz(std::string_view input) {
  Fields fields = fields_of(input);
  const std::string kind = fields.word("kind").value_or("");
  if (kind == "speech") {
    read_and_store(fields, [](Fields& given) {
      BookRequest request = read_book_request(given, as_path);
      validate(request);
      return request;
    });
  } else if (is_video_kind(kind)) {
    read_and_store(fields, [&](Fields& given) {
      VideoRequest request = read_video_request(given, as_path, kind);
      validate(request);
      if (is_for_cloud(request)) {
        resolve_for_cloud(request);
      } else {
        resolve_format(request, std::nullopt);
      }
      return request;
    });
  } else if (kind == "talk") {
    read_and_store(fields, [](Fields& given) {
      TalkRequest request = read_talk_request(given, as_path);
      validate(request.video);
      if (request.speech) validate(*request.speech);
      return request;
    });
  } else if (kind == "image") {
    read_and_store(fields, [](Fields& given) {
      ImageRequest request = read_image_request(given, as_path);
      validate(request);
      resolve_size(request, std::nullopt);
      return request;
    });
  }
}

}  // namespace kinevox
