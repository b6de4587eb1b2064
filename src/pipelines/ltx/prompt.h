// A request's prompt as embeddings: supplied, cached or encoded.
#pragma once

#include "pipelines/ltx/embeddings.h"
#include "weights/weights.h"

namespace kinevox::ltx {

// Refuses embeddings that do not suit the request, and a prompt that is too long if the tokenizer is on disk to say so.
void check_prompt(const VideoRequest& request, const VideoModel& model);

struct PromptEmbeddings {
  Embeddings embeddings;
  bool encoded = false;  // Whether the text encoder had to run.
};

// `transformer` is the root of that file. A prompt that is too long is refused before any weights are read.
PromptEmbeddings embed_prompt(const VideoRequest& request, const VideoModel& model, const Weights& transformer,
                              const VideoEvents& events);

}  // namespace kinevox::ltx
