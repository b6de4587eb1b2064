#include "models/dpt/depth_model.h"

#include "tensor/ops.h"

namespace kinevox::dpt {

DepthModel::DepthModel(const Weights& checkpoint, const DepthConfig& config)
    : config_(config),
      device_(checkpoint.device()),
      encoder_(checkpoint.with(DType::f32), config),
      decoder_(checkpoint.with(DType::f32), config) {}

Tensor DepthModel::prepare(const Tensor& picture) const {
  Tensor x = reshape(to_device(picture, device_), {1, picture.size(0), picture.size(1), 3});
  // The width first, and in bytes after each axis, as Pillow and torchvision have it.
  for (const int axis : {2, 1}) {
    x = to_pixels(resize_axis(cast(x, DType::f32), axis, config_.side, config_.resampling) * (2.0F / 255) + -1);
  }
  const auto colours = [&](const std::vector<float>& values) { return from_floats(values, {3}, device_); };
  return (cast(x, DType::f32) * (1.0F / 255) - colours(config_.mean)) / colours(config_.deviation);
}

Tensor DepthModel::operator()(const Tensor& picture) const {
  const std::int64_t height = picture.size(0), width = picture.size(1);
  return reshape(resize(predict(prepare(picture)), height, width, Resampling::bilinear), {height, width});
}

}  // namespace kinevox::dpt
