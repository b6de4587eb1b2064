#include "request/captions.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/wording.h"
#include "request/checks.h"

namespace kinevox {
namespace {

constexpr std::string_view kWordJoiner = "\u2060";  // It shows as nothing.

// A blank row would end the cue, and a control character can end the file.
std::string tidy(std::string_view text) {
  std::string tidied;
  char gap = 0;
  for (const char c : text) {
    if (static_cast<unsigned char>(c) <= ' ') {
      gap = gap == '\n' || c == '\n' ? '\n' : ' ';
      continue;
    }
    if (gap != 0 && !tidied.empty()) tidied += gap;
    gap = 0;
    tidied += c;
  }
  return tidied;
}

std::string escape_vtt(std::string_view text) {
  std::string escaped;
  for (const char& c : text) {
    escaped += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string_view(&c, 1);
  }
  return escaped;
}

// SubRip has no escapes, and players take <i>, {\an8}, \N and an arrow for their own. So each such mark is broken up.
std::string escape_srt(std::string_view text) {
  const auto closes_after = [text](char closer) { return text.rfind(closer) + 1; };  // 0 if there is none.
  const std::size_t last_tag = closes_after('>'), last_code = closes_after('}');
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    escaped += text[i];
    const std::string_view rest = text.substr(i);
    if ((text[i] == '<' && i < last_tag) || (text[i] == '{' && i < last_code) || rest.starts_with("-->") ||
        rest.starts_with("\\N") || rest.starts_with("\\n") || rest.starts_with("\\h")) {
      escaped += kWordJoiner;
    }
  }
  return escaped;
}

std::string clock_time(std::int64_t ms, char point) {
  return fmt::format("{:02}:{:02}:{:02}{}{:03}", ms / 3'600'000, ms / 60'000 % 60, ms / 1000 % 60, point, ms % 1000);
}

}  // namespace

std::string_view to_string(CaptionFormat format) { return format == CaptionFormat::srt ? "srt" : "vtt"; }

std::string_view to_string(CaptionUnit unit) { return unit == CaptionUnit::sentence ? "sentence" : "word"; }

CaptionFormat parse_caption_format(std::string_view name, std::string_view field) {
  if (same_name(name, "srt")) return CaptionFormat::srt;
  if (same_name(name, "vtt")) return CaptionFormat::vtt;
  throw refusal(std::string(field), fmt::format("Kinevox writes no captions called '{}'.", name), "Use srt or vtt.");
}

CaptionFormat caption_format_of(const std::filesystem::path& file, std::string_view field) {
  const std::string name = lower_case(file.filename().string());
  if (name.ends_with(".srt")) return CaptionFormat::srt;
  if (name.ends_with(".vtt")) return CaptionFormat::vtt;
  throw refusal(std::string(field),
                fmt::format("Kinevox writes no captions with the extension of {}.", file.filename().string()),
                "End the name in .srt or .vtt.");
}

CaptionUnit parse_caption_unit(std::string_view name, std::string_view field) {
  if (same_name(name, "sentence")) return CaptionUnit::sentence;
  if (same_name(name, "word")) return CaptionUnit::word;
  throw refusal(std::string(field), fmt::format("Captions cannot be timed by '{}'.", name), "Use sentence or word.");
}

std::string write_captions(std::span<const Cue> cues, CaptionFormat format) {
  const bool vtt = format == CaptionFormat::vtt;
  const char point = vtt ? '.' : ',';
  std::string file = vtt ? "WEBVTT\n\n" : "";
  int number = 0;
  std::int64_t end = 0;
  for (const Cue& cue : cues) {
    const std::string text = tidy(cue.text);
    if (text.empty()) continue;
    // Both formats want each cue to last, and players stack those that overlap.
    const std::int64_t start = std::max<std::int64_t>(end, std::llround(1000 * cue.start));
    end = std::max<std::int64_t>(start + 1, std::llround(1000 * cue.end));
    if (!vtt) file += fmt::format("{}\n", ++number);
    file += fmt::format("{} --> {}\n", clock_time(start, point), clock_time(end, point));
    if (vtt && !is_blank(cue.speaker)) file += fmt::format("<v {}>", escape_vtt(tidy(cue.speaker)));
    file.append(vtt ? escape_vtt(text) : escape_srt(text)).append("\n\n");
  }
  return file;
}

}  // namespace kinevox
