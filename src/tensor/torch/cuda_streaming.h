// The part of the CUDA module that moves weights. CudaModule explains these.
#pragma once

#include "tensor/torch/cuda_module.h"

namespace kinevox {

std::unique_ptr<CopyStream> make_copy_stream(int slots);
std::shared_ptr<void> make_pinned(std::int64_t bytes, const std::function<void(void*)>& fill);
std::future<void> start_upload(const std::vector<HostCopy>& copies, int threads);

}  // namespace kinevox
