#include <mutex>
#include <optional>

#include "base/memory.h"
#include "base/stopwatch.h"
#include "pipelines/whisper/transcriber.h"
#include "pipelines/whisper/verify.h"
#include "tensor/engine.h"
#include "worker/orders.h"

namespace kinevox {
namespace {

// The worker keeps one model. Another takes its place, and it is freed when its last order has ended.
std::shared_ptr<whisper::Model> hold(const LoadWhisperOrder& order, Errand& errand) {
  static std::mutex mutex;
  static LoadWhisperOrder held_for;
  static std::shared_ptr<whisper::Model> held;
  const Vitals::Effort effort(errand.vitals());
  const std::scoped_lock lock(mutex);
  if (!held || held_for != order) {
    held = errand.compute_thread().own(std::make_unique<whisper::Model>(order.model));
    held_for = order;
  }
  return held;
}

void ensure_loaded(whisper::Model& model, Device device, Errand& errand) {
  errand.compute([&] {
    model.load(device);
    errand.vitals().watch(device);
  });
}

whisper::Heartbeat heartbeat_of(Errand& errand) {
  return [&errand] { errand.post([] {}); };
}

}  // namespace

Accepted load(const LoadWhisperOrder& order, Errand& errand) {
  ensure_loaded(*hold(order, errand), order.device, errand);
  return {};
}

// Each window is one turn, so a long recording holds up no other order for long.
Transcript transcribe(const TranscribeOrder& order, Errand& errand) {
  const Stopwatch clock;
  const std::shared_ptr<whisper::Model> model = hold(order.whisper, errand);
  const auto send = [&errand](const Reply& reply) { errand.post([&errand, reply] { errand.send(reply); }); };
  const whisper::Listening listening = whisper::listening_for(order.request, *model);
  whisper::Transcriber transcriber(
      *model, open_recording(order.request.audio, "file", kMaxTranscribedSeconds), listening,
      {.progress = send, .warning = [=](const std::string& text) { send(Warning{text}); }});
  ensure_loaded(*model, order.whisper.device, errand);
  const double loaded_at = clock.seconds();
  errand.send(SpeechProgress{});
  while (!transcriber.finished()) errand.compute([&] { transcriber.step(heartbeat_of(errand)); });

  Transcript transcript = transcriber.transcript();
  if (order.request.timing == Timing::none) transcript.segments.clear();
  transcript.engine = engine_info().name;
  transcript.device = order.whisper.device;
  transcript.load_seconds = loaded_at;
  transcript.seconds = clock.seconds() - loaded_at;
  transcript.peak_memory_bytes = peak_resident_bytes();
  return transcript;
}

Verdict verify(const VerifyOrder& order, Errand& errand) {
  const std::shared_ptr<whisper::Model> model = hold(order.whisper, errand);
  const Recording recording = whisper::open_piece(order.piece);
  ensure_loaded(*model, order.whisper.device, errand);
  Verdict verdict;
  errand.compute([&] { verdict = whisper::verify(*model, order.piece, recording, heartbeat_of(errand)); });
  return verdict;
}

}  // namespace kinevox
