// A request's prompts as embeddings: supplied, cached or encoded.
#pragma once

#include <functional>
#include <string>

#include "pipelines/ltx/embeddings.h"
#include "pipelines/ltx/warm.h"
#include "weights/weights.h"

namespace kinevox::ltx {

// Refuses embeddings that do not suit the request, and a prompt that is too long if the tokenizer is on disk to say so.
void check_prompt(const VideoRequest& request, const VideoModel& model);

struct PromptEmbeddings {
  Embeddings embeddings;
  Both<Tensor> negative;  // Only if a guided model will use them.
  bool encoded = false;   // Whether the text encoder had to run.
};

// `transformer` is the root of that file. A prompt that is too long is refused before any weights are read. `progress`
// is told a share of 1, while the text encoder runs. That is kept in `warm`, or with none, read a layer at a time.
PromptEmbeddings embed_prompts(const VideoRequest& request, const VideoModel& model, const Weights& transformer,
                               WarmText* warm, const std::function<void(double)>& progress,
                               const std::function<void(const std::string&)>& warning);

}  // namespace kinevox::ltx
