#include "request/audio_format.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "request/checks.h"

namespace kinevox {
namespace {

struct NamedFormat {
  std::string_view name;
  AudioFormat format;
};

// A format's own name comes before its other ones.
constexpr std::array<NamedFormat, 10> kFormats = {{{"wav", AudioFormat::wav},
                                                   {"mp3", AudioFormat::mp3},
                                                   {"opus", AudioFormat::opus},
                                                   {"flac", AudioFormat::flac},
                                                   {"aac", AudioFormat::aac},
                                                   {"m4a", AudioFormat::m4a},
                                                   {"pcm", AudioFormat::pcm},
                                                   {"m4b", AudioFormat::m4b},
                                                   {"ogg", AudioFormat::opus},
                                                   {"raw", AudioFormat::pcm}}};
constexpr std::string_view kChoices = "wav, mp3, opus, flac, aac, m4a, m4b or pcm";

std::optional<AudioFormat> find_format(std::string name) {
  for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  const auto* found = std::ranges::find(kFormats, name, &NamedFormat::name);
  return found == kFormats.end() ? std::nullopt : std::optional(found->format);
}

// Empty if it has any.
std::span<const int> rates_of(AudioFormat format) {
  static constexpr std::array kMpegRates = {8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000};
  if (format == AudioFormat::wav || format == AudioFormat::pcm || format == AudioFormat::flac) return {};
  return format == AudioFormat::opus ? std::span<const int>(kMpegRates).last(1) : kMpegRates;
}

}  // namespace

int supported_rate(AudioFormat format, int rate) {
  const std::span<const int> rates = rates_of(format);
  return rates.empty() ? rate : *std::ranges::lower_bound(rates, std::min(rate, rates.back()));
}

void check_sample_rate(AudioFormat format, int rate) {
  // A higher one would add nothing to speech, and give a WAV the extensible header that simple readers refuse.
  check_range("sample_rate", std::optional(rate), 8000, 48000);
  if (supported_rate(format, rate) == rate) return;
  throw refusal("sample_rate", fmt::format("The format {} has no rate of {} Hz.", to_string(format), rate),
                fmt::format("Use {}; or use wav, flac or pcm.", fmt::join(rates_of(format), ", ")));
}

std::string_view to_string(AudioFormat format) {
  return std::ranges::find(kFormats, format, &NamedFormat::format)->name;
}

AudioFormat parse_audio_format(std::string_view name) {
  if (const auto format = find_format(std::string(name))) return *format;
  throw Error({.code = ErrorCode::invalid_request,
               .field = "format",
               .cause = fmt::format("Kinevox writes no format called '{}'.", name),
               .remedy = fmt::format("Use {}.", kChoices)});
}

AudioFormat choose_audio_format(const std::filesystem::path& output, std::optional<AudioFormat> asked) {
  const std::string name = output.filename().string();
  const std::size_t dot = name.rfind('.');
  if (dot == std::string::npos) return asked.value_or(AudioFormat::wav);
  const std::optional<AudioFormat> named = find_format(name.substr(dot + 1));
  if (named && asked && named != asked) {
    throw Error({.code = ErrorCode::invalid_request,
                 .field = "format",
                 .cause = fmt::format("The name {} promises {}, but the format is {}.", name, to_string(*named),
                                      to_string(*asked)),
                 .remedy = "Change the name, or leave the format out."});
  }
  if (asked) return *asked;
  if (named) return *named;
  throw Error({.code = ErrorCode::invalid_request,
               .field = "output",
               .cause = fmt::format("Kinevox writes no format with the extension of {}.", name),
               .remedy = fmt::format("End the name in {}, or state the format.", kChoices)});
}

}  // namespace kinevox
