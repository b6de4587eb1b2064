// A mock of libtorch's MPS back end, for a system that has none. Preloaded, it gives the real engine a device `metal`.
//
// It refuses an operation for which libtorch's own list declares no MPS kernel, float64, operands on two devices, and
// the arguments that MPS is known to get wrong. All else it computes with the CPU's kernels, so it says nothing of
// Metal's arithmetic or speed.
#pragma once

#include <c10/core/Allocator.h>

namespace mock_mps {

c10::Allocator* allocator();

// As on a Mac, a tensor's data pointer is a handle, and reading through it crashes.
void* address_of(const void* handle);

}  // namespace mock_mps
