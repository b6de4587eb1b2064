#include "models/ltx/video_vae/layers.h"

#include "models/ltx/checkpoint.h"
#include "tensor/ops.h"

namespace kinevox::ltx {

Filter cube_filter(const Weights& layer, int in, int out) { return filter_of(layer / "conv", {out, in, 3, 3, 3}); }

std::vector<ResFilters> res_filters(const Weights& block, int width) {
  std::vector<ResFilters> filters;
  const int count = count_of(block / "res_blocks");
  filters.reserve(count);
  for (int i = 0; i < count; ++i) {
    const Weights w = block / "res_blocks" / i;
    filters.push_back({cube_filter(w / "conv1", width, width), cube_filter(w / "conv2", width, width)});
  }
  return filters;
}

Tensor space_to_depth(const Tensor& x, Scale scale) {
  const std::int64_t f = x.size(0) / scale.frames, h = x.size(1) / scale.height, w = x.size(2) / scale.width;
  const Tensor boxes = reshape(x, {f, scale.frames, h, scale.height, w, scale.width, -1});
  return reshape(permute(boxes, {0, 2, 4, 6, 1, 3, 5}), {f, h, w, -1});
}

Tensor depth_to_space(const Tensor& x, Scale scale) {
  const std::int64_t f = x.size(0), h = x.size(1), w = x.size(2);
  const Tensor boxes = reshape(x, {f, h, w, -1, scale.frames, scale.height, scale.width});
  return reshape(permute(boxes, {0, 4, 1, 5, 2, 6, 3}), {f * scale.frames, h * scale.height, w * scale.width, -1});
}

Tensor patchify(const Tensor& pixels) {
  const std::int64_t f = pixels.size(0), h = pixels.size(1) / kPatch, w = pixels.size(2) / kPatch;
  return reshape(permute(reshape(pixels, {f, h, kPatch, w, kPatch, -1}), {0, 1, 3, 5, 4, 2}), {f, h, w, -1});
}

Tensor unpatchify(const Tensor& x) {
  const std::int64_t f = x.size(0), h = x.size(1), w = x.size(2);
  const Tensor patches = reshape(x, {f, h, w, -1, kPatch, kPatch});
  return reshape(permute(patches, {0, 1, 5, 2, 4, 3}), {f, h * kPatch, w * kPatch, -1});
}

}  // namespace kinevox::ltx
