// Where Gemma's weights live while it enhances a prompt. That is a turn of its own, before any of a clip's.
#pragma once

#include "request/video_plan.h"

namespace kinevox {

struct EnhancerCosts {
  int layers = 0;
  int width = 0;
  int feed_forward_width = 0;
  int heads = 0;
  int kv_heads = 0;
  int head_dim = 0;
  int vocabulary = 0;
  int prompt_tokens = 0;
  int answer_tokens = 0;
  VideoQuantization quantization = VideoQuantization::none;  // Of the layers.
};

// Its blocks are Gemma's layers. What cannot fit is an invalid_request.
VideoPlan plan_enhancer(const EnhancerCosts& costs, const VideoMemory& memory);

}  // namespace kinevox
