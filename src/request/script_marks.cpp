#include "request/script_marks.h"

#include <algorithm>
#include <string>

#include "base/numbers.h"
#include "base/strings.h"
#include "base/wording.h"

namespace kinevox {
namespace {

constexpr double kPlainPause = 1;  // Seconds.
constexpr std::size_t kLongestPauseMark = 40;
constexpr std::string_view kBlanks = " \t\r";

std::optional<double> pause_seconds(std::string_view written) {
  if (written.empty()) return kPlainPause;
  if (written.front() != '.' && (written.front() < '0' || written.front() > '9')) return std::nullopt;
  const std::string time = lower_case(written);
  double value = 0;
  const auto [end, error] = read_number(time.data(), time.data() + time.size(), value);
  if (error != std::errc()) return std::nullopt;
  const std::string_view unit = trimmed({end, time.data() + time.size()}, kBlanks);
  if (unit == "ms") return value / 1000;
  if (unit.empty() || unit == "s" || unit == "sec" || unit == "second" || unit == "seconds") return value;
  return std::nullopt;
}

}  // namespace

std::optional<VoiceMark> read_voice_mark(std::string_view line) {
  constexpr std::string_view kOpening = "[voice ";
  line = trimmed(line, kBlanks);
  if (!same_name(line.substr(0, kOpening.size()), kOpening) || !line.ends_with(']')) return std::nullopt;
  line = line.substr(kOpening.size(), line.size() - kOpening.size() - 1);
  const std::size_t colon = line.find_first_of(":=");
  if (colon == std::string_view::npos) return std::nullopt;
  const VoiceMark mark{trimmed(line.substr(0, colon), kBlanks), trimmed(line.substr(colon + 1), kBlanks)};
  return mark.speaker.empty() || mark.voice.empty() ? std::nullopt : std::optional(mark);
}

std::optional<PauseMark> find_pause_mark(std::string_view text) {
  constexpr std::string_view kOpening = "[pause";
  for (std::size_t at = 0; (at = text.find('[', at)) != std::string_view::npos; ++at) {
    const std::string_view mark = text.substr(at, kLongestPauseMark);
    if (!same_name(mark.substr(0, kOpening.size()), kOpening)) continue;
    const std::size_t end = mark.find_first_of("]\n");
    if (end == std::string_view::npos || mark[end] != ']') continue;
    if (text.substr(at + end).starts_with("](")) continue;  // A link.
    const std::string_view time = mark.substr(kOpening.size(), end - kOpening.size());
    if (!time.empty() && time.find_first_of(" :=") != 0) continue;  // "[pauses]"
    return PauseMark{at, end + 1, pause_seconds(trimmed(time.substr(time.empty() ? 0 : 1), kBlanks))};
  }
  return std::nullopt;
}

bool names_voices(std::string_view text) {
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.size(), text.find('\n', start));
    if (read_voice_mark(text.substr(start, end - start))) return true;
  }
  return false;
}

bool looks_like_script(std::string_view text) {
  for (std::string_view rest = text; const std::optional<PauseMark> mark = find_pause_mark(rest);) {
    if (mark->seconds) return true;
    rest.remove_prefix(mark->at + mark->size);
  }
  return names_voices(text);
}

}  // namespace kinevox
