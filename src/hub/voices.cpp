#include "hub/voices.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "hub/catalog.h"
#include "hub/layout.h"
#include "hub/wording.h"

namespace kinevox {
namespace {

using Json = nlohmann::json;

std::string describe(const Json& voice) {
  const Json language = voice.value("language", Json::object());
  const int speakers = voice.value("num_speakers", 1);
  return printable(fmt::format("{} ({}){}", language.value("name_english", "?"), language.value("country_english", "?"),
                               speakers > 1 ? fmt::format(", {} speakers", speakers) : ""));
}

}  // namespace

std::optional<std::string> voice_file(std::string_view name) {
  const std::size_t first = name.find('-');
  const std::size_t last = name.rfind('-');
  const std::size_t underscore = name.find('_');
  if (first == last || underscore > first || name.find('/') != std::string_view::npos) return std::nullopt;
  const std::string_view quality = name.substr(last + 1);
  if (std::ranges::find(kVoiceQualities, quality) == kVoiceQualities.end()) return std::nullopt;
  std::string file = fmt::format("{}/{}/{}/{}/{}.onnx", name.substr(0, underscore), name.substr(0, first),
                                 name.substr(first + 1, last - first - 1), quality, name);
  return is_safe_path(file) ? std::optional(std::move(file)) : std::nullopt;
}

void check_phonemes(const Config& config, std::string_view name) {
  const auto type = config["phoneme_type"].value_or<std::string>("espeak");
  std::string needs;
  if (type != "espeak" && type != "text") needs = fmt::format("the '{}' phonemiser", printable(type));
  if (type == "espeak" && config["espeak"]["voice"].value_or<std::string>("") == "ar") {
    needs = "a model that restores Arabic vowels";
  }
  if (needs.empty()) return;
  throw Error(
      {.code = ErrorCode::bad_model,
       .field = "voice",
       .cause = fmt::format("{} needs {}, which Kinevox does not have; choose a voice that uses espeak-ng alone.", name,
                            needs)});
}

std::vector<PublishedVoice> read_voice_index(const std::filesystem::path& file) {
  std::vector<PublishedVoice> voices;
  try {
    const Json index = Json::parse(read_file(file));
    for (const auto& [name, entry] : index.items()) {
      const std::optional<std::string> onnx = voice_file(name);
      if (!onnx) continue;
      const Json files = entry.value("files", Json::object());
      const auto size = [&](const std::string& path) {
        return files.value(path, Json::object()).value("size_bytes", std::uint32_t{0});
      };
      voices.push_back({.name = name,
                        .file = *onnx,
                        .aliases = entry.value("aliases", std::vector<std::string>{}),
                        .description = describe(entry),
                        .bytes = std::int64_t{size(*onnx)} + size(*onnx + ".json")});
    }
  } catch (const Json::exception&) {
    throw Error({.code = ErrorCode::bad_model,
                 .cause = fmt::format("{} is damaged; run `kinevox list --voices` to fetch it again.", file.string())});
  }
  return voices;
}

const PublishedVoice* find_voice(const std::vector<PublishedVoice>& voices, std::string_view name) {
  const std::string wanted = lower_case(name);
  const auto matches = [&](const std::string& known) { return lower_case(known) == wanted; };
  const auto found = std::ranges::find_if(voices, [&](const PublishedVoice& voice) {
    return matches(voice.name) || std::ranges::any_of(voice.aliases, matches);
  });
  return found == voices.end() ? nullptr : &*found;
}

}  // namespace kinevox
