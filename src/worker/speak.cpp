#include <sys/resource.h>
#include <sys/stat.h>

#include <optional>

#include "base/stopwatch.h"
#include "media/audio_encoder.h"
#include "pipelines/speech.h"
#include "tensor/engine.h"
#include "worker/orders.h"

namespace kinevox {
namespace {

bool is_regular_file(int fd) {
  struct stat status {};
  return ::fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

std::int64_t peak_memory_bytes() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return std::int64_t{usage.ru_maxrss} * 1024;
}

void warn_of_idle_gpu(const SpeakOrder& order, const SpeechEvents& events) {
  if (order.request.device || order.model.family != SpeechModel::Family::qwen3_tts) return;
  const GpuSurvey& found = survey_gpus();
  if (found.driver_found && found.gpus.empty()) events.warning("Running on the CPU. " + found.obstacle);
}

}  // namespace

SpeechResult speak(const SpeakOrder& order, int output, const SpeechEvents& events) {
  const SpeechRequest& request = order.request;
  const Stopwatch clock;
  const auto pipeline = open_speech_pipeline(order.model, request.device, request.quantize);
  AudioEncoder encoder(output, order.output_name, request.format, pipeline->sample_rate());

  double loaded_at = 0;
  std::optional<double> first_audio_at;
  const auto loaded = [&] {
    loaded_at = clock.seconds();
    warn_of_idle_gpu(order, events);
    events.progress({});
  };
  const auto write = [&](std::span<const float> samples) {
    if (!first_audio_at) first_audio_at = clock.seconds();
    encoder.write(samples);
  };
  const SpeechOutcome outcome = pipeline->speak(
      request, {.live = !is_regular_file(output), .loaded = loaded, .samples = write, .events = events});
  encoder.finish();

  const double finished_at = clock.seconds();
  return {.model = order.model.name,
          .voice = outcome.voice,
          .speaker = outcome.speaker,
          .engine = engine_info().name,
          .device = outcome.device,
          .quantize = outcome.quantize,
          .sample_rate = encoder.sample_rate(),
          .duration = outcome.duration,
          .truncated = outcome.truncated,
          .pieces = outcome.pieces,
          .retries = outcome.retries,
          .peak_memory_bytes = peak_memory_bytes(),
          .timings = {.load = loaded_at,
                      .first_audio = first_audio_at.value_or(finished_at) - loaded_at,
                      .synthesis = finished_at - loaded_at}};
}

}  // namespace kinevox
