// A token's timestep is its mask times the sigma. Masks take few values, so each distinct timestep is embedded once.
#pragma once

#include <vector>

#include "nn/linear.h"

namespace kinevox::ltx {

struct MaskLevels {
  std::vector<float> values;  // The distinct ones.
  Tensor rows;                // int32 [tokens], each token's place among them. Absent if there is only one.
};

MaskLevels find_levels(const std::vector<float>& mask, Device device);

// [count, 256] for the timesteps, cosines first.
Tensor sinusoids(const std::vector<float>& timesteps, DType dtype, Device device);

// From timesteps to `vectors` shifts, scales and gates, to which each block adds a table of its own.
class TimestepEmbedding {
 public:
  TimestepEmbedding(const Weights& w, int width, int vectors);

  // Sinusoids to [count, width].
  Tensor embed(const Tensor& sinusoids) const;

  // Those to float32 [count, vectors · width].
  Tensor project(const Tensor& embedded) const;

  Tensor operator()(const Tensor& sinusoids) const { return project(embed(sinusoids)); }

 private:
  Linear first_, second_, out_;
};

}  // namespace kinevox::ltx
