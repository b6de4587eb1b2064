#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "base/memory.h"
#include "base/stopwatch.h"
#include "media/audio_encoder.h"
#include "pipelines/narration.h"
#include "request/device_traits.h"
#include "tensor/engine.h"
#include "worker/orders.h"

namespace kinevox {
namespace {

struct HeldModel {
  LoadOrder order;
  std::unique_ptr<SpeechPipeline> pipeline;
  std::atomic<bool> loaded = false;
};

// The worker keeps one model. Another takes its place, and it is freed when its last order has ended.
std::shared_ptr<HeldModel> hold(const LoadOrder& order, const Errand& errand) {
  static std::mutex mutex;
  static std::shared_ptr<HeldModel> held;
  const std::scoped_lock lock(mutex);
  if (!held || held->order != order) {
    auto model = std::make_unique<HeldModel>();
    model->order = order;
    model->pipeline = open_speech_pipeline(order.model, order.device, order.quantize);
    held = errand.compute_thread().own(std::move(model));
  }
  return held;
}

void ensure_loaded(HeldModel& model, Errand& errand) {
  if (model.loaded) return;
  errand.compute([&] {
    model.pipeline->load();
    errand.vitals().watch(model.order.device);
    model.loaded = true;
  });
}

bool is_regular_file(int fd) {
  struct stat status {};
  return ::fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

SpeechEvents events_of(Errand& errand, double speed) {
  const auto send = [&errand](const Reply& reply) { errand.post([&errand, reply] { errand.send(reply); }); };
  return {.progress =
              [=](const SpeechProgress& now) {
                send(SpeechProgress{now.fraction, now.duration / speed});
              },
          .warning = [=](const std::string& text) { send(Warning{text}); }};
}

// In slices, so that a listener has the start of a sentence while the rest is being encoded.
void write_sliced(std::span<const float> samples, AudioEncoder& encoder) {
  constexpr std::size_t kSlice = 4096;
  for (std::size_t start = 0; start < samples.size(); start += kSlice) {
    encoder.write(samples.subspan(start, std::min(kSlice, samples.size() - start)));
  }
}

// A piece's turns are asked for only when the last one's sound has been written. So an order whose reader is slow holds
// one piece's samples and a few pieces' codes, and delays nobody.
void narrate(Narration& narration, Errand& errand) {
  while (!narration.finished()) {
    if (const std::optional<MoreText> more = errand.take_text(/*wait=*/!narration.has_piece())) {
      narration.add_text(more->text);
      if (more->last) narration.end_text();
    }
    if (narration.has_piece()) errand.compute_in_turns([&] { return narration.take_turn(); });
  }
}

}  // namespace

// The first sound of a word has run every kernel once, and the rest of it would only keep others waiting.
Accepted load(const LoadOrder& order, Errand& errand) {
  const std::shared_ptr<HeldModel> model = hold(order, errand);
  if (model->loaded) return {};
  ensure_loaded(*model, errand);
  if (!traits_of(order.device).warms_up) return {};
  errand.compute([&] {
    model->pipeline->rehearse();
    const auto enough = [](std::span<const float>) { throw Error({.code = ErrorCode::cancelled}); };
    try {
      Narration(*model->pipeline, {.text = "Hello."}, {.live = true, .samples = enough}).say_piece();
    } catch (const Error& error) {
      // A voice for another script may have no sounds for the word.
      if (error.code() != ErrorCode::cancelled && error.code() != ErrorCode::invalid_request) throw;
    }
  });
  return {};
}

SpeechResult speak(const SpeakOrder& order, int output, Errand& errand) {
  const SpeechRequest& request = order.request;
  const Device device = request.device.value_or(kHost);
  const Stopwatch clock;
  std::optional<Vitals::Effort> preparing(std::in_place, errand.vitals());
  const std::shared_ptr<HeldModel> model = hold({order.model, device, request.quantize}, errand);
  AudioEncoder encoder(output, order.output_name, request.format, model->pipeline->sample_rate(),
                       {.sample_rate = request.sample_rate, .speed = request.speed, .stop = errand.stop()});

  std::optional<double> first_audio_at;
  const auto write = [&](std::span<const float> samples) {
    if (!first_audio_at) first_audio_at = clock.seconds();
    errand.post([&encoder, copy = std::vector(samples.begin(), samples.end())] { write_sliced(copy, encoder); });
  };
  const SpeechSink sink{.live = !is_regular_file(output), .samples = write, .events = events_of(errand, request.speed)};
  const std::shared_ptr<Narration> narration =
      errand.compute_thread().own(std::make_unique<Narration>(*model->pipeline, request, sink, order.more_text));
  preparing.reset();

  ensure_loaded(*model, errand);
  const double loaded_at = clock.seconds();
  const SpeechOutcome& outcome = narration->outcome();
  errand.send(SpeechStart{.device = device, .sample_rate = encoder.sample_rate(), .voice = outcome.voice});
  errand.send(SpeechProgress{});
  narrate(*narration, errand);
  encoder.finish();

  const double finished_at = clock.seconds();
  return {.model = order.model.name,
          .voice = outcome.voice,
          .speaker = outcome.speaker,
          .engine = engine_info().name,
          .device = device,
          .quantize = outcome.quantize,
          .sample_rate = encoder.sample_rate(),
          .duration = encoder.duration(),
          .truncated = outcome.truncated,
          .pieces = outcome.pieces,
          .retries = outcome.retries,
          .peak_memory_bytes = peak_resident_bytes(),
          .timings = {.load = loaded_at,
                      .first_audio = first_audio_at.value_or(finished_at) - loaded_at,
                      .synthesis = finished_at - loaded_at}};
}

}  // namespace kinevox
