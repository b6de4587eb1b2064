// LTX-2.5's estimate of how long the shot that a prompt describes should be.
#pragma once

#include "models/ltx/transformer/both.h"
#include "weights/weights.h"

namespace kinevox::ltx {

// In seconds, neither clamped nor on the grid of frames. `checkpoint` is the root of the head's file, and `embeddings`
// are the PromptEncoder's, on any device. The head is a few megabytes, so it is loaded for the call.
double predict_seconds(const Weights& checkpoint, const Both<Tensor>& embeddings);

}  // namespace kinevox::ltx
