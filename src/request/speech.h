// A request for speech and its result: the same for the command line, a server and the worker.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "request/audio_format.h"
#include "request/placement.h"

namespace kinevox {

// The most text in one request, as UTF-8: about two weeks of speech.
inline constexpr std::size_t kMaxTextBytes = std::size_t{16} << 20;

// The most in an instruction or a transcript, which every piece's prompt carries whole.
inline constexpr std::size_t kMaxPromptBytes = std::size_t{16} << 10;

// The longest recording to clone.
inline constexpr int kMaxRecordingSeconds = 60;

// How one stage of a model draws its tokens. What is unset comes from the model.
struct SamplingOptions {
  std::optional<double> temperature;  // 0 is greedy.
  std::optional<int> top_k;           // 0 keeps every token.
  std::optional<double> top_p;

  bool operator==(const SamplingOptions&) const = default;
};

// How VibeVoice denoises a frame: DPM-Solver++, with fresh noise at each step or without.
enum class Solver { sde, ode };

// An unset option is one that the user did not give, so a model can refuse just those that it cannot honour.
// Errors name a field as it is spelled here, with `subtalker_` before those of the second stage.
struct SpeechRequest {
  std::string text;  // UTF-8, as are the other strings but for `model` and `voice`, which may be paths.

  std::optional<std::string> model;    // An alias, a hub id or a path.
  std::optional<std::string> voice;    // A Piper voice by name or file, or a preset speaker of Qwen3-TTS.
  std::optional<std::string> speaker;  // One of a Piper voice's speakers, by name or number.
  std::optional<std::string> instruct;
  std::optional<std::string> language;
  std::optional<std::filesystem::path> ref_audio;
  std::optional<std::string> ref_text;
  std::optional<std::filesystem::path> conditioning_cache;  // A folder for what models make of `ref_audio`.
  bool normalize = true;                                    // Whether markup, numbers and the like are put into words.

  SamplingOptions sampling;
  SamplingOptions subtalker;
  std::optional<double> repetition_penalty;
  std::optional<int> max_tokens;    // Over the whole request. N tokens give at most N - 1 frames.
  std::optional<double> cfg_scale;  // These three are VibeVoice's.
  std::optional<int> steps;
  std::optional<Solver> solver;
  std::uint64_t seed = 0;

  std::optional<Quantization> quantize;
  std::optional<Device> device;
  std::string engine = "auto";
  AudioFormat format = AudioFormat::wav;
  std::optional<int> sample_rate;  // Of the output. Unset, it is the model's, or the nearest that the format has.
  double speed = 1;                // Of the tempo. The pitch stays.

  bool operator==(const SpeechRequest&) const = default;
};

// Checks all that does not depend on the model, and throws an invalid_request that names the field at fault.
void validate(const SpeechRequest& request);

// The same for a request whose text is yet to come, and may be empty.
void validate_options(const SpeechRequest& request);

// "sde" or "ode". Anything else is an invalid_request.
Solver parse_solver(std::string_view name);
std::string_view to_string(Solver solver);

// `error` as the fault of the request's `field`: a path that leads nowhere is a bad request, not a failure.
Error blame(std::string field, const Error& error);

// For a request that names no seed. It has 32 bits, so that it is short to type and any JSON reader keeps it exactly.
std::uint64_t random_seed();

struct SpeechProgress {
  double fraction = 0;  // Of the text, from 0 to 1.
  double duration = 0;  // Seconds of speech made so far.

  bool operator==(const SpeechProgress&) const = default;
};

// The request is accepted and its model is loaded. No byte of output has been written.
struct SpeechStart {
  Device device;
  int sample_rate = 0;  // Of the output.
  std::optional<std::string> voice;

  bool operator==(const SpeechStart&) const = default;
};

// What a caller hears while speech is being made.
struct SpeechEvents {
  std::function<void(const SpeechStart&)> started = [](const SpeechStart&) {};
  std::function<void(const SpeechProgress&)> progress = [](const SpeechProgress&) {};
  std::function<void(const std::string&)> warning = [](const std::string&) {};  // Whole sentences.
};

// In seconds.
struct SpeechTimings {
  double load = 0;         // Opening the device and loading the model.
  double first_audio = 0;  // From the end of loading to the first samples.
  double synthesis = 0;    // From the end of loading to the last byte of output.

  bool operator==(const SpeechTimings&) const = default;
};

struct SpeechResult {
  std::string model;                   // SpeechModel::name.
  std::optional<std::string> voice;    // The Piper voice or preset speaker, also when it was the default.
  std::optional<std::string> speaker;  // Of a Piper voice that has several.
  std::string engine;
  Device device;
  Quantization quantize = Quantization::none;
  int sample_rate = 0;     // Of the output, which a format may have had to resample.
  double duration = 0;     // Seconds of speech.
  bool truncated = false;  // max_tokens ended the speech before the text did.
  int pieces = 0;          // The parts in which the text was said.
  int retries = 0;         // Attempts at a piece that were thrown away.
  std::int64_t peak_memory_bytes = 0;
  SpeechTimings timings;

  bool operator==(const SpeechResult&) const = default;
};

}  // namespace kinevox
