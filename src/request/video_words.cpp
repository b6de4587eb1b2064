#include "request/video_words.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <map>
#include <numeric>

#include "base/numbers.h"
#include "base/wording.h"
#include "request/checks.h"

namespace kinevox {
namespace {

template <class T>
std::optional<T> number(std::string_view text) {
  T value{};
  const auto [stop, error] = read_number(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && stop == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

// What comes before the first of `marks`, and what comes after it if there is one.
std::pair<std::string_view, std::optional<std::string_view>> split(std::string_view text, std::string_view marks) {
  const std::size_t at = text.find_first_of(marks);
  if (at == std::string_view::npos) return {text, std::nullopt};
  return {text.substr(0, at), text.substr(at + 1)};
}

// Two positive numbers of up to three decimals, of which the second may be left out.
std::optional<Fraction> ratio(std::string_view text, std::string_view marks) {
  const auto thousandths = [](std::string_view part) -> int {
    const double value = 1000 * number<double>(part).value_or(0);
    return value >= 1 && value <= 1e9 && std::abs(value - std::round(value)) < 1e-6 ? std::lround(value) : 0;
  };
  const auto [first, second] = split(text, marks);
  const int numerator = thousandths(first);
  const int denominator = thousandths(second.value_or("1"));
  if (numerator == 0 || denominator == 0) return std::nullopt;
  const int common = std::gcd(numerator, denominator);
  return Fraction{numerator / common, denominator / common};
}

Error not_understood(const char* field, std::string_view text, std::string_view examples) {
  return refusal(field, fmt::format("'{}' is not understood.", text), fmt::format("Write it like {}.", examples));
}

std::optional<int> frame_in(std::string_view text) {
  return text == "first" ? 0 : text == "last" ? -1 : number<int>(text);
}

std::optional<double> seconds_in(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) {
    const auto seconds = number<double>(text.substr(0, text.size() - (text.ends_with('s') ? 1 : 0)));
    return seconds && std::isfinite(*seconds) ? seconds : std::nullopt;
  }
  const auto [first, second] = split(text.substr(0, colon), ":");
  const auto hours = second ? number<unsigned>(first) : 0;
  const auto minutes = number<unsigned>(second.value_or(first));
  const auto seconds = number<double>(text.substr(colon + 1));
  if (!hours || !minutes || (second && *minutes >= 60) || !(seconds >= 0.0 && seconds < 60.0)) return std::nullopt;
  return 3600.0 * *hours + 60.0 * *minutes + *seconds;
}

// In the order of each enum.
constexpr std::array<std::string_view, 3> kControlTypes = {"as_given", "canny", "depth"};
constexpr std::array<std::string_view, 3> kTracks = {"both", "picture", "sound"};
constexpr std::array<std::string_view, 2> kSides = {"end", "start"};

template <class Enum>
Enum one_of(const auto& names, const char* field, std::string_view text) {
  std::string name = lower_case(text);
  std::ranges::replace(name, '-', '_');
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  throw refusal(field, fmt::format("'{}' is not understood.", printable(text)),
                fmt::format("Use {} or {}.", fmt::join(names.begin(), names.end() - 1, ", "), names.back()));
}

}  // namespace

int parse_resolution(std::string_view text) {
  const bool suffixed = text.ends_with('p') || text.ends_with('P');
  if (const auto lines = number<int>(text.substr(0, text.size() - (suffixed ? 1 : 0)))) return *lines;
  throw not_understood("resolution", text, "540p, 720p or 1080p");
}

Fraction parse_aspect(std::string_view text) {
  if (const auto aspect = ratio(text, ":/x")) return *aspect;
  throw not_understood("aspect", text, "16:9 or 9:16");
}

Size parse_size(std::string_view text) {
  const auto [first, second] = split(text, "xX");
  const auto width = number<int>(first);
  const auto height = number<int>(second.value_or(""));
  if (width && height) return {*width, *height};
  throw not_understood("size", text, "896x512");
}

Fraction parse_fps(std::string_view text) {
  if (text == "23.976" || text == "23.98") return {24000, 1001};
  if (text == "29.97") return {30000, 1001};
  if (text == "59.94") return {60000, 1001};
  if (const auto fps = ratio(text, "/")) return *fps;
  throw not_understood("fps", text, "24, 29.97 or 30000/1001");
}

std::string to_string(Fraction fraction) {
  if (fraction.denominator == 1) return std::to_string(fraction.numerator);
  return fmt::format("{}/{}", fraction.numerator, fraction.denominator);
}

std::int64_t parse_memory_limit(std::string_view text) {
  static const std::map<std::string, double> units = {{"", 0x1p30},  {"b", 1},        {"m", 0x1p20},   {"mib", 0x1p20},
                                                      {"mb", 1e6},   {"g", 0x1p30},   {"gib", 0x1p30}, {"gb", 1e9},
                                                      {"t", 0x1p40}, {"tib", 0x1p40}, {"tb", 1e12}};
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  std::string unit;
  for (const unsigned char c : text.substr(digits)) {
    if (c != ' ') unit += static_cast<char>(std::tolower(c));
  }
  const auto count = number<double>(text.substr(0, digits));
  if (count && units.contains(unit) && *count * units.at(unit) <= 0x1p50) return std::llround(*count * units.at(unit));
  throw not_understood("memory_limit", text, "12GiB or 800MiB");
}

double parse_time(std::string_view text, const char* field) {
  if (const auto seconds = seconds_in(text)) return *seconds;
  throw not_understood(field, text, "2.5 or 1:02.5");
}

void set_seconds(VideoRequest& request, std::string_view text) {
  request.predict_seconds = text == "auto";
  request.seconds = seconds_in(text);
  if (request.predict_seconds || request.seconds) return;
  throw refusal("seconds", fmt::format("'{}' is not understood.", text), "Use a number, or auto.");
}

Control::Type parse_control_type(std::string_view text) {
  return one_of<Control::Type>(kControlTypes, "control_type", text);
}
Retake::Tracks parse_tracks(std::string_view text) { return one_of<Retake::Tracks>(kTracks, "tracks", text); }
Extension::Side parse_side(std::string_view text) { return one_of<Extension::Side>(kSides, "at", text); }

std::string_view to_string(Control::Type type) { return kControlTypes.at(static_cast<std::size_t>(type)); }
std::string_view to_string(Retake::Tracks tracks) { return kTracks.at(static_cast<std::size_t>(tracks)); }
std::string_view to_string(Extension::Side side) { return kSides.at(static_cast<std::size_t>(side)); }

Lora parse_lora(std::string_view text, const char* field) {
  const std::size_t colon = text.rfind(':');
  const auto strength = colon == std::string_view::npos ? std::nullopt : number<double>(text.substr(colon + 1));
  const std::string_view file = strength ? text.substr(0, colon) : text;  // Or else the colon is the file's own.
  if (file.empty()) throw not_understood(field, text, "style.safetensors:0.8");
  return {file, strength.value_or(1)};
}

int parse_frame(std::string_view text) {
  if (const auto frame = frame_in(text)) return *frame;
  throw refusal("image.frame", fmt::format("'{}' is not a frame.", text), "Use a whole number, first or last.");
}

ConditioningImage parse_image(std::string_view text) {
  const std::size_t at = text.rfind('@');
  if (at == std::string_view::npos) return {text};
  const auto [frame, strength_text] = split(text.substr(at + 1), ":");
  const auto index = frame_in(frame);
  if (!index) return {text};  // The @ is the file's own, as in icon@2x.png.
  const auto strength = number<double>(strength_text.value_or("1"));
  if (!strength) throw not_understood("image", text, "photo.jpg@0:0.8");
  return {text.substr(0, at), *index, *strength};
}

Quantization parse_text_quantization(std::string_view name) {
  if (name == "8" || name == "4" || name == "none") return parse_quantization(name);
  throw refusal("quantize_text", fmt::format("The text encoder cannot be quantised to '{}'.", name),
                "Use 8, 4 or none.");
}

}  // namespace kinevox
