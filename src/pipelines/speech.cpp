#include "pipelines/speech.h"

#include "pipelines/piper.h"
#include "pipelines/qwen3_tts/pipeline.h"
#include "pipelines/vibevoice/pipeline.h"

namespace kinevox {

std::unique_ptr<SpeechPipeline> open_speech_pipeline(const SpeechModel& model, Device device,
                                                     std::optional<Quantization> quantize) {
  if (model.family == SpeechModel::Family::piper) return open_piper_pipeline(model, device, quantize);
  if (model.family == SpeechModel::Family::vibevoice) return vibevoice::open_pipeline(model, device, quantize);
  return qwen3_tts::open_pipeline(model, device, quantize);
}

}  // namespace kinevox
