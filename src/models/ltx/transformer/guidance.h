// The guided model runs the transformer up to four times a step: as it is, with the negative prompt (CFG), with one
// block's self-attention skipped (STG), and with picture and sound kept apart. It moves away from each of the last
// three.
#pragma once

#include <optional>
#include <vector>

#include "models/ltx/transformer/transformer.h"

namespace kinevox::ltx {

// As they stand here, they do not guide.
struct GuidanceScales {
  float cfg = 1;
  float stg = 0;
  float modality = 1;
  float rescale = 0;  // How far the result is brought back to the plain prediction's standard deviation.
};

// The defaults are the published models'.
struct Guidance {
  Both<Tensor> negative_text;  // Embeddings [tokens, width]. A stream that has none keeps the prompt's.
  Both<GuidanceScales> scales = {{.cfg = 3, .stg = 1, .modality = 3, .rescale = 0.7F},
                                 {.cfg = 7, .stg = 1, .modality = 3, .rescale = 0.7F}};
  int stg_block = 28;  // Or the last, if there are fewer.
};

// The passes of one stage, and their mixing. It leaves out a pass whose scale is void for every track that is not
// frozen.
class Guide {
 public:
  // With no guidance, there is only the plain pass.
  Guide(const std::optional<Guidance>& guidance, const Both<Track>& tracks, int blocks);

  const std::vector<Variant>& variants() const { return variants_; }

  // The clean latents that the tracks are to move towards, from the transformer's velocities for variants().
  Both<Tensor> predict(const Both<Track>& tracks, float sigma, const std::vector<Both<Tensor>>& velocities) const;

 private:
  std::vector<Variant> variants_;
  Both<std::vector<float>> weights_;  // How far to move away from each variant.
  Both<float> rescale_{};
};

}  // namespace kinevox::ltx
