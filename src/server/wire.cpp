#include "server/wire.h"

#include <algorithm>

#include "request/checks.h"

namespace kinevox {

Fields fields_of(const http::Fields& values) {
  std::vector<std::pair<std::string, std::string>> pairs;
  pairs.reserve(values.size());
  for (const auto& [name, value] : values) pairs.emplace_back(name, value);
  return Fields::of_text(pairs);
}

std::string_view media_type(AudioFormat format) {
  // In the order of AudioFormat.
  constexpr std::array<std::string_view, kAudioFormats.size()> kTypes = {
      "audio/wav", "audio/mpeg", "audio/ogg", "audio/flac", "audio/aac", "audio/mp4", "audio/pcm", "audio/mp4"};
  return kTypes.at(static_cast<std::size_t>(format));
}

const char* family_name(ModelKind::Variant variant) {
  using enum ModelKind::Variant;
  if (variant == image) return "z_image";
  if (variant == whisper) return "whisper";
  return variant == piper ? "piper" : variant == vibevoice ? "vibevoice" : variant == video ? "ltx" : "qwen3_tts";
}

std::vector<http::Parameter> page_parameters(PageLimits limits) {
  return {
      {"after", http::In::query, "The last_id of the page before."},
      {"limit", http::In::query, "The most items on a page.",
       fmt::format(R"({{"type": "integer", "minimum": 1, "maximum": {}, "default": {}}})", limits.most, limits.usual)},
      {"order", http::In::query, "By the time of creation.", R"({"enum": ["desc", "asc"], "default": "desc"})"}};
}

PageQuery read_page(Fields& query, PageLimits limits) {
  const std::optional<int> limit = query.get<int>("limit");
  check_range("limit", limit, 1, limits.most);
  const std::string order = query.word("order").value_or("desc");
  if (order != "asc" && order != "desc") {
    throw refusal("order", fmt::format("There is no order called '{}'.", order), "Use asc or desc.");
  }
  return {.after = query.word("after"), .limit = limit.value_or(limits.usual), .newest_first = order == "desc"};
}

std::string page_schema(std::string_view item) {
  return record_schema(fmt::format(R"({{
    "object": {{"const": "list"}},
    "data": {{"type": "array", "items": {{"$ref": "#/components/schemas/{}"}}}},
    "first_id": {{"type": ["string", "null"]}},
    "last_id": {{"type": ["string", "null"]}},
    "has_more": {{"type": "boolean"}}}})",
                                   item));
}

std::string record_schema(std::string_view properties, const std::vector<std::string>& sometimes) {
  nlohmann::ordered_json schema = {{"type", "object"}, {"properties", nlohmann::ordered_json::parse(properties)}};
  std::vector<std::string> required;
  for (const auto& property : schema["properties"].items()) {
    if (std::ranges::count(sometimes, property.key()) == 0) required.push_back(property.key());
  }
  schema["required"] = required;
  return schema.dump();
}

}  // namespace kinevox
