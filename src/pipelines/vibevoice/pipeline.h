#pragma once

#include "pipelines/speech.h"

namespace kinevox::vibevoice {

std::unique_ptr<SpeechPipeline> open_pipeline(const SpeechModel& model, Device device,
                                              std::optional<Quantization> quantize);

}  // namespace kinevox::vibevoice
