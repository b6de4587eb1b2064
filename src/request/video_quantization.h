#pragma once

#include <string>
#include <string_view>

#include "request/placement.h"

namespace kinevox {

// How the matrices in the blocks of a video model's transformer or text encoder are held. `none` means bf16. The rest
// from `q2_k` on cannot be asked for: each is the type that most of a GGUF file's weights have.
enum class VideoQuantization {
  none,
  fp8,
  eight_bits,
  four_bits,
  q2_k,
  q3_k,
  iq4_xs,
  q4_0,
  q4_1,
  q4_k,
  q5_0,
  q5_1,
  q5_k,
  q6_k,
  q8_0
};

inline bool is_gguf(VideoQuantization quantization) { return quantization >= VideoQuantization::q2_k; }

// By the name of a GGUF type, such as "Q4_K". Floating point is `none`.
VideoQuantization for_gguf(std::string_view type);

// "none", "fp8", "8" or "4". Anything else is an invalid_request.
VideoQuantization parse_video_quantization(std::string_view name);

std::string to_string(VideoQuantization quantization);

// For a sentence: "fp8", "8 bits" or "GGUF's Q4_K". `name` is what to_string() gives.
std::string describe_quantization(std::string_view name);

// The same packing as a speech decoder's or an MLX repack's.
VideoQuantization for_video(Quantization packing);

// Of a matrix's size in bf16, with its scales.
double size_share(VideoQuantization quantization);

}  // namespace kinevox
