// What a family of speech models provides: its weights, and for each request a narrator that says one piece at a time.
// Cleaning the text, cutting it, pauses and progress are the same for all, and are Narration's (narration.h).
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "pipelines/speech_output.h"
#include "request/model.h"
#include "request/speech.h"

namespace kinevox {

// Text that a model can say in one pass. It has words.
struct Piece {
  std::string text;
  bool alone = false;   // It is all of the request's text.
  bool urgent = false;  // A listener waits, so samples should leave as they are made, though that rules out a retry.
};

struct Said {
  int pieces = 1;          // The parts in which it was said.
  int retries = 0;         // Attempts that were thrown away.
  bool truncated = false;  // The output's room ended before the text did.
};

// One request's voice. Others take turns on the model between its calls, so it keeps all of its state to itself.
class Narrator {
 public:
  struct Traits {
    std::string language = "auto";            // In which numbers are spelled out.
    std::optional<std::string> voice;         // The Piper voice or preset speaker, also when it was the default.
    std::optional<std::string> speaker;       // Of a Piper voice that has several.
    std::optional<std::int64_t> max_samples;  // Of the whole request, pauses included.
  };

  virtual ~Narrator() = default;

  virtual Traits traits() const = 0;

  // The pipeline is loaded. A piece that succeeds gives the same samples whether or not it is urgent. `output` throws
  // to abandon the request, so it should hear of progress at every frame.
  //
  // A narrator that shares a batch does a little at a time, and gives nothing while it needs another call for the
  // piece.
  virtual std::optional<Said> say(const Piece& piece, SpeechOutput& output) = 0;

  // Between those calls: offers the first of the later pieces that it has not taken. True if it has started on that.
  virtual bool foresee(const std::string& /*text*/) { return false; }

  // After the last piece.
  virtual void finish(const SpeechEvents& /*events*/) {}
};

class SpeechPipeline {
 public:
  virtual ~SpeechPipeline() = default;

  virtual SpeechModel::Family family() const = 0;
  virtual int sample_rate() const = 0;

  // Opens the device and loads the weights, the first time. Gives the form in which they are held.
  virtual Quantization load() = 0;

  // After load(): does now what the first crowd of requests would otherwise wait for.
  virtual void rehearse() {}

  // For a validated request, whose text may be yet to come. An option that this model cannot honour is an
  // invalid_request. This needs no weights and no device, and may run on one thread while another loads or says a
  // piece. The pipeline must outlive the narrator.
  virtual std::unique_ptr<Narrator> narrator(const SpeechRequest& request, const SpeechEvents& events) const = 0;
};

// Reads only the model's configuration. With no `quantize`, a quantised checkpoint stays as stored, and another gets 8
// bits on a CPU and none on a GPU.
std::unique_ptr<SpeechPipeline> open_speech_pipeline(const SpeechModel& model, Device device,
                                                     std::optional<Quantization> quantize);

}  // namespace kinevox
