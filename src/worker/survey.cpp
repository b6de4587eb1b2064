#include <fcntl.h>

#include <functional>

#include "base/files.h"
#include "media/audio_encoder.h"
#include "tensor/engine.h"
#include "text/espeak.h"
#include "worker/orders.h"

namespace kinevox {

WorkerSurvey survey(const SurveyOrder& order) {
  const EngineInfo engine = engine_info();
  if (order.engine_only) return {.engine = engine.name, .version = engine.version};
  WorkerSurvey found{
      .engine = engine.name, .version = engine.version, .cpu_kernels = engine.cpu_kernels, .threads = engine.threads};

  // A library can be installed without its data or one of its codecs, so each is tried.
  const auto works = [&](const std::function<void()>& attempt) {
    try {
      attempt();
      return true;
    } catch (const Error& error) {
      found.problems.emplace_back(error.what());
      return false;
    }
  };
  found.phonemes = works([] { espeak_sentences("en-us", "Hello."); });
  const Descriptor nowhere = open_file("/dev/null", O_WRONLY);
  for (const AudioFormat format : kAudioFormats) {
    if (works([&] { AudioEncoder(nowhere.get(), "/dev/null", format, 24000); })) found.formats.push_back(format);
  }

  const GpuSurvey& gpus = survey_gpus();
  for (const Gpu& gpu : gpus.gpus) found.gpus.push_back({gpu.device, gpu.name, gpu.total_bytes, gpu.uuid});
  found.driver_found = gpus.driver_found;
  found.gpu_obstacle = gpus.obstacle;
  if (gpus.driver_found && gpus.gpus.empty()) found.problems.push_back(gpus.obstacle);
  return found;
}

}  // namespace kinevox
