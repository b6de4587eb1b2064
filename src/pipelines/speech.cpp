#include "pipelines/speech.h"

#include "pipelines/piper.h"
#include "pipelines/qwen3_tts/pipeline.h"

namespace kinevox {

std::unique_ptr<SpeechPipeline> open_speech_pipeline(const SpeechModel& model, Device device,
                                                     std::optional<Quantization> quantize) {
  return model.family == SpeechModel::Family::piper ? open_piper_pipeline(model, device, quantize)
                                                    : qwen3_tts::open_pipeline(model, device, quantize);
}

}  // namespace kinevox
