// Which of a video model's files a request calls for, beside those that every clip does.
#pragma once

#include "request/video.h"

namespace kinevox {

struct VideoNeeds {
  bool text_encoder = true;
  bool guided = false;  // Of a folder that holds both transformers, the guided one.
  bool control_lora = false;
  bool depth_model = false;
  std::optional<std::filesystem::path> named_text_encoder;  // In the place of the model's own.
};

inline VideoNeeds needs_of(const VideoRequest& request) {
  return {.text_encoder = !request.embeddings && !request.cloud_embeddings,
          .guided = request.guidance != Guidance{},
          .control_lora = request.control && !request.control->lora,
          .depth_model = request.control && request.control->type == Control::Type::depth,
          .named_text_encoder = request.text_encoder};
}

}  // namespace kinevox
