#pragma once

namespace kinevox {

// The arguments of `sample`, which explains them, as contiguous memory on the kernel's device.
struct SampleArgs {
  const float* logits;   // [rows, count]
  const float* options;  // [rows, 3]: temperature, top_k and top_p. A top_k may be past any int.
  const float* uniform;  // [rows]
  int* ids;              // [rows]
  int rows, count;
};

}  // namespace kinevox
