// A request for speech in, samples out. Encoding them is the caller's business.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "request/model.h"
#include "request/speech.h"

namespace kinevox {

// Where speech goes as it is made. Any of these may throw to abandon the request.
struct SpeechSink {
  // Someone is listening, so samples should come early, even if a failure can then no longer be retried. A request that
  // succeeds either way gives the same samples either way.
  bool live = false;

  // Called once, when the request has been accepted and the weights are loaded.
  std::function<void()> loaded = [] {};

  // Finite mono samples from -1 to 1.
  std::function<void(std::span<const float>)> samples;

  SpeechEvents events;
};

struct SpeechOutcome {
  Device device;
  Quantization quantize = Quantization::none;
  std::optional<std::string> voice;    // The Piper voice or preset speaker, also when it was the default.
  std::optional<std::string> speaker;  // Of a Piper voice that has several.
  double duration = 0;                 // Seconds.
  int pieces = 0;                      // The parts in which the text was said.
  int retries = 0;                     // Attempts at a piece that were thrown away.
  bool truncated = false;              // max_tokens ended the speech before the text did.
};

class SpeechPipeline {
 public:
  virtual ~SpeechPipeline() = default;

  virtual int sample_rate() const = 0;

  // Says a validated request, whose `model`, `device`, `quantize`, `engine` and `format` have already had their effect.
  // An option that this model cannot honour is an invalid_request.
  virtual SpeechOutcome speak(const SpeechRequest& request, const SpeechSink& sink) = 0;
};

// Reads only the model's configuration. The device is opened and the weights are loaded by the first request that
// passes its checks, so a refusal comes at once. With no `device`, Qwen3-TTS takes the first usable GPU and Piper the
// CPU. With no `quantize`, a quantised checkpoint stays as stored, and another gets 8 bits on a CPU and none on a GPU.
std::unique_ptr<SpeechPipeline> open_speech_pipeline(const SpeechModel& model, std::optional<Device> device,
                                                     std::optional<Quantization> quantize);

}  // namespace kinevox
