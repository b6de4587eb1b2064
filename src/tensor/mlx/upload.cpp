// Unified memory has no bus to keep busy.
#include "tensor/upload.h"

#include <utility>

namespace kinevox {

struct Upload::Impl {
  std::vector<Tensor> tensors;
  Device device;
};

Upload::Upload(std::vector<Tensor> tensors, Device device, bool /*lasting*/)
    : impl_(std::make_unique<Impl>(Impl{std::move(tensors), device})) {}

Upload::~Upload() = default;

std::vector<Tensor> Upload::wait() {
  for (Tensor& tensor : impl_->tensors) tensor = to_device(tensor, impl_->device);
  return std::move(impl_->tensors);
}

}  // namespace kinevox
