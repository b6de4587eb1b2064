#pragma once

#include <span>
#include <vector>

#include "tensor/tensor.h"

namespace kinevox::qwen3_tts {

// 80 ms of speech, as one code from each codebook.
using Frame = std::vector<int>;

// Code `group` of each frame, as int32 [frames].
inline Tensor codes_of_group(std::span<const Frame> frames, int group, Device device) {
  std::vector<int> codes;
  codes.reserve(frames.size());
  for (const Frame& frame : frames) codes.push_back(frame.at(group));
  return from_ints(codes, device);
}

}  // namespace kinevox::qwen3_tts
