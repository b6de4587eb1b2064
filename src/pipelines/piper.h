// Speech from a Piper voice, a sentence at a time.
#pragma once

#include "pipelines/speech.h"

namespace kinevox {

std::unique_ptr<SpeechPipeline> open_piper_pipeline(const SpeechModel& model, Device device,
                                                    std::optional<Quantization> quantize);

}  // namespace kinevox
