#include "request/video_words.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <numeric>

#include "base/numbers.h"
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

ConditioningImage parse_image(std::string_view text) {
  const std::size_t at = text.rfind('@');
  if (at == std::string_view::npos) return {text};
  const auto [frame, strength_text] = split(text.substr(at + 1), ":");
  const auto index = frame == "first" ? 0 : frame == "last" ? -1 : number<int>(frame);
  if (!index) return {text};  // The @ is the file's own, as in icon@2x.png.
  const auto strength = number<double>(strength_text.value_or("1"));
  if (!strength) throw not_understood("image", text, "photo.jpg@0:0.8");
  return {text.substr(0, at), *index, *strength};
}

}  // namespace kinevox
