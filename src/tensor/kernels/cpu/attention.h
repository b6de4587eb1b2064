#pragma once

#include "tensor/kernels/attention_args.h"
#include "tensor/kernels/cpu/kernels.h"

namespace kinevox::cpu {

// Norms, RoPE, the cache update and attention in one pass, on all threads. It takes one query at a time, so it suits
// decoding and not a long prompt.
void attend(const AttentionArgs& args, const Kernels& kernels);

}  // namespace kinevox::cpu
