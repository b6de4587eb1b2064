// From all of Gemma's hidden states to the width of one of the transformer's streams.
#pragma once

#include <vector>

#include "weights/weights.h"

namespace kinevox::ltx {

// Each of the `states` [tokens, width], normalised, in [tokens, width · states], with the state's index the fastest.
Tensor stack_states(std::vector<Tensor> states);

// Its matrix is as large as several of Gemma's layers and serves one product a prompt, so it is never resident: it
// comes from the file a part at a time.
class Projection {
 public:
  struct Spec {
    int state_width;
    int states;
    int out;
  };

  Projection(const Weights& w, const Spec& spec);

  // The result of stack_states to [tokens, out].
  Tensor operator()(const Tensor& features) const;

 private:
  Weights weights_;
  Spec spec_;
  Tensor bias_;
};

}  // namespace kinevox::ltx
