// What all the requests for a loaded model share. Only for the thread that computes.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "models/qwen3_tts/batch.h"
#include "pipelines/qwen3_tts/model.h"
#include "pipelines/qwen3_tts/voice.h"

namespace kinevox::qwen3_tts {

// How many streams are drawn at once, with `free_bytes` left on the device after the weights.
int seats_for(const Description& description, Device device, std::int64_t free_bytes, int threads);

struct Stage {
  Stage(const Description& description, Device device, std::optional<Quantization> quantize);

  // Once no stream is being drawn, gives back the memory that a crowd has left with the allocator.
  void tidy() const;

  Model model;
  VoiceShelf shelf;
  Batch batch;
  std::weak_ptr<const Stream> last_clone;  // The first stream of the last request that had its recording encoded.
};

}  // namespace kinevox::qwen3_tts
