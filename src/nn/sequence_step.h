#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "tensor/decoding.h"
#include "tensor/replay.h"

namespace kinevox {

// A Replay whose sequences may differ from one run to the next, so that it is recorded once for a model.
class SequenceStep {
 public:
  using Step = std::function<std::vector<Tensor>(const std::vector<Tensor>&, const Sequences&)>;

  SequenceStep(Device device, Sequences sequences, Step step)
      : sequences_(std::move(sequences)),
        replay_(device, [this, step = std::move(step)](const std::vector<Tensor>& inputs) {
          return step(inputs, sequences_);
        }) {}
  SequenceStep(const SequenceStep&) = delete;
  SequenceStep& operator=(const SequenceStep&) = delete;

  // The outputs hold until the next call.
  std::vector<Tensor> operator()(std::vector<Sequences::Member> members, const std::vector<Tensor>& inputs) {
    sequences_.assign(std::move(members));
    return replay_(inputs);
  }

 private:
  Sequences sequences_;
  Replay replay_;
};

}  // namespace kinevox
