// Speech from Qwen3-TTS. A short text gives the reference implementation's waveform, with nothing added or trimmed.
#pragma once

#include "pipelines/speech.h"

namespace kinevox::qwen3_tts {

std::unique_ptr<SpeechPipeline> open_pipeline(const SpeechModel& model, Device device,
                                              std::optional<Quantization> quantize);

}  // namespace kinevox::qwen3_tts
