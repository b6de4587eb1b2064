#pragma once

#include "tensor/kernels/sample_args.h"

namespace kinevox::cpu {

// It sorts and weighs only the tokens that top_k keeps.
void sample(const SampleArgs& args);

}  // namespace kinevox::cpu
