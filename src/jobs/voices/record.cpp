#include "jobs/voices/record.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "base/wording.h"
#include "hub/hash.h"
#include "request/checks.h"
#include "request/fields.h"
#include "request/reports.h"
#include "request/speech.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;
constexpr std::string_view kMagic = "kinevox-voice ";

Error damaged(std::string_view source) {
  return refusal("", fmt::format("{} is damaged.", source), "Export or add the voice again.");
}

Json or_null(const std::optional<std::string>& text) { return text ? Json(*text) : Json(); }

SavedVoice read_fields(Fields fields) {
  return {.name = fields.require<std::string>("name"),
          .created_at = fields.require<std::int64_t>("created_at"),
          .transcript = fields.get<std::string>("transcript"),
          .description = fields.get<std::string>("description"),
          .consent = fields.get<std::string>("consent"),
          .duration = fields.require<double>("duration"),
          .extension = fields.require<std::string>("extension"),
          .bytes = fields.require<std::uint64_t>("bytes"),
          .sha256 = fields.require<std::string>("sha256")};
}

// The extension and the digest become part of a file's name.
bool is_sound(const SavedVoice& voice) {
  const auto fits = [](const std::optional<std::string>& text) {
    return !text || (!is_blank(*text) && text->size() <= kMaxPromptBytes);
  };
  return fits(voice.transcript) && fits(voice.description) && fits(voice.consent) && voice.created_at >= 0 &&
         voice.extension == plain_extension("recording" + voice.extension) && is_etag(voice.sha256) &&
         voice.bytes <= kMaxVoiceRecordingBytes;
}

}  // namespace

std::string plain_extension(std::string_view filename) {
  const std::string extension = lower_case(std::filesystem::path(filename).extension().string());
  const bool plain = extension.size() >= 2 && extension.size() <= 6 &&
                     extension.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789", 1) == std::string::npos;
  return plain ? extension : "";
}

Json report_of(const SavedVoice& voice) {
  return {{"name", voice.name},
          {"created_at", voice.created_at},
          {"transcript", or_null(voice.transcript)},
          {"description", or_null(voice.description)},
          {"consent", or_null(voice.consent)},
          {"duration", to_millisecond(voice.duration)},
          {"bytes", voice.bytes},
          {"sha256", voice.sha256}};
}

std::string write_record(const SavedVoice& voice) {
  Json record = {{"format", kFormat}};
  record.update(report_of(voice));
  record["extension"] = voice.extension;
  return record.dump() + '\n';
}

SavedVoice read_record(std::string_view text, std::string_view source) {
  if (text.size() > kMaxVoiceRecordBytes) throw damaged(source);
  nlohmann::json record = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  const auto format = record.find("format");
  if (format == record.end() || !format->is_number_integer() || *format < 1) throw damaged(source);
  if (*format > kFormat) {
    throw refusal("", fmt::format("{} is in format {}, from a newer Kinevox.", source, format->dump()),
                  "Upgrade Kinevox to use it.");
  }
  if (!std::ranges::all_of(record, &nlohmann::json::is_primitive)) throw damaged(source);
  SavedVoice voice;
  try {
    voice = read_fields(Fields(std::move(record)));
  } catch (const Error&) {
    throw damaged(source);
  }
  if (!is_sound(voice)) throw damaged(source);
  return voice;
}

std::string write_voice_file(const SavedVoice& voice, std::string_view recording) {
  std::string content = write_record(voice).append(recording);
  content.insert(0, fmt::format("{}{}\n", kMagic, sha256(content)));
  return content;
}

VoiceFile read_voice_file(std::string_view content, std::string_view source) {
  if (!content.starts_with(kMagic)) {
    throw refusal("", fmt::format("{} is not an exported voice.", source),
                  "Give a file that Kinevox exported. A recording is added, not imported.");
  }
  const std::string_view digest = take_line(content).substr(kMagic.size());
  if (digest != sha256(content)) throw damaged(source);
  SavedVoice voice = read_record(take_line(content), source);
  if (voice.bytes != content.size() || voice.sha256 != sha256(content)) throw damaged(source);
  return {std::move(voice), content};
}

}  // namespace kinevox
