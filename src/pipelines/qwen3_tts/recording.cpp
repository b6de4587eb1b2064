#include "pipelines/qwen3_tts/recording.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "media/audio_decoder.h"
#include "models/qwen3_tts/codec_config.h"
#include "request/checks.h"
#include "request/speech.h"
#include "text/sentences.h"
#include "text/unicode.h"

namespace kinevox::qwen3_tts {
namespace {

constexpr double kMinRecordingSeconds = 0.5;
constexpr double kMinSoundSeconds = 1;  // Of a saved voice.
constexpr float kSilence = 0.002F;      // From trough to peak: -60 dB.
constexpr const char* kRemedy = "Give a recording with 3 to 15 seconds of clear speech.";

// In spoken length a second, of which ordinary speech has 15. Both are past what anyone does, so that only a transcript
// of something else is refused.
constexpr double kFastestSpeech = 35;
constexpr double kSlowestSpeech = 4;
constexpr double kSpareSeconds = 3;  // For the noise before and after the words.

bool is_silent(std::span<const float> samples) {
  const auto [low, high] = std::ranges::minmax(samples);
  return high - low < kSilence;
}

double seconds_of_sound(std::span<const float> samples) {
  constexpr std::size_t kWindow = kSampleRate / 20;
  std::size_t sounding = 0;
  for (std::size_t first = 0; first < samples.size(); first += kWindow) {
    const std::span<const float> window = samples.subspan(first, std::min(kWindow, samples.size() - first));
    if (!is_silent(window)) sounding += window.size();
  }
  return static_cast<double>(sounding) / kSampleRate;
}

// Given words that it does not hear, the model says the missing ones first, or drops some of the new text.
void check_transcript(const std::string& transcript, double seconds, double sound) {
  if (!has_words(transcript)) {
    throw refusal("ref_text", "The transcript has no words.", "Give some, or leave the option out.");
  }
  const auto length = static_cast<double>(spoken_length(trim(transcript)));
  const auto misfit = [&](std::string_view fault, double actual) {
    return refusal(
        "ref_text",
        fmt::format("The transcript is too {} for the recording: it takes about {:.1f} s to say, not {:.1f} s.", fault,
                    length / 15, actual),
        "Give exactly the words that the recording has, or no transcript.");
  };
  if (length > kFastestSpeech * seconds) throw misfit("long", seconds);
  if (length < kSlowestSpeech * (sound - kSpareSeconds)) throw misfit("short", sound);
}

}  // namespace

std::vector<float> read_recording(const std::filesystem::path& path) {
  std::vector<float> samples =
      decode_audio(path, {.sample_rate = kSampleRate, .max_seconds = kMaxRecordingSeconds, .field = "ref_audio"});
  if (samples.size() < kMinRecordingSeconds * kSampleRate) {
    throw refusal("ref_audio",
                  fmt::format("{} is too short: it is shorter than {} seconds.", path.string(), kMinRecordingSeconds),
                  kRemedy);
  }
  if (is_silent(samples)) throw refusal("ref_audio", fmt::format("{} is silent.", path.string()), kRemedy);
  return samples;
}

double inspect_recording(const std::filesystem::path& path, const std::optional<std::string>& transcript) {
  const std::vector<float> samples = read_recording(path);
  const double seconds = static_cast<double>(samples.size()) / kSampleRate;
  const double sound = seconds_of_sound(samples);
  if (sound < kMinSoundSeconds) {
    throw refusal("ref_audio",
                  fmt::format("{} is too short: it has {:.2f} s of sound, and a voice needs {} s.", path.string(),
                              sound, kMinSoundSeconds),
                  kRemedy);
  }
  if (transcript) check_transcript(*transcript, seconds, sound);
  return seconds;
}

}  // namespace kinevox::qwen3_tts
