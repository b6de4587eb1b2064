#include "weights/lora_stack.h"

#include <utility>

#include "tensor/ops.h"

namespace kinevox {

void LoraStack::set(const std::vector<WeightedLora>& loras, std::int64_t resident_bytes) {
  if (loras == loras_ && resident_bytes == resident_bytes_) return;
  resident_.clear();
  loras_ = loras;
  resident_bytes_ = resident_bytes;

  std::map<std::string, std::int64_t> sizes;
  for (const WeightedLora& lora : loras_) {
    for (const auto& [layer, pair] : lora.file->pairs()) sizes[layer] += pair.values() * (dtype_ == DType::f32 ? 4 : 2);
  }
  for (const auto& [layer, bytes] : sizes) {
    if (bytes > resident_bytes) continue;
    if (std::optional<LowRank> branch = read(layer)) {
      resident_.emplace(layer, std::move(*branch));
      resident_bytes -= bytes;
    }
  }
}

std::optional<LowRank> LoraStack::branch(const std::string& layer) const {
  const auto found = resident_.find(layer);
  return found == resident_.end() ? read(layer) : found->second;
}

std::optional<LowRank> LoraStack::read(const std::string& layer) const {
  std::vector<Tensor> downs, ups;
  for (const auto& [file, strength] : loras_) {
    const auto found = file->pairs().find(layer);
    if (found == file->pairs().end() || strength == 0) continue;
    const LoraFile::Pair& pair = found->second;
    const auto fetch = [&source = file->source(), this](const std::string& name) {
      return to_device(source.read(name), device_);
    };
    const std::int64_t spare = pair.padded_rank() - pair.rank;
    downs.push_back(pad(cast(fetch(pair.down), dtype_), 0, 0, spare));
    ups.push_back(pad(cast(cast(fetch(pair.up), DType::f32) * (strength * pair.scale), dtype_), 1, 0, spare));
  }
  if (downs.empty()) return std::nullopt;
  return LowRank{Matrix(concat(downs, 0), device_), Matrix(concat(ups, 1), device_)};
}

Tensor linear(const Tensor& x, const Matrix& weight, const LowRank& branch, const Fusion& fusion) {
  Fusion inner = {.norm = fusion.norm, .eps = fusion.eps, .input_slope = fusion.input_slope};
  inner.residual = linear(linear(x, branch.down, inner), branch.up);
  inner.bias = fusion.bias;
  Tensor y = linear(x, weight, std::exchange(inner, {}));
  if (fusion.gelu) y = gelu_tanh(y);
  if (const std::int64_t half = y.size(1) / 2; fusion.gated) {
    y = silu(slice(y, 1, 0, half)) * slice(y, 1, half, 2 * half);
  }
  return fusion.residual ? y + fusion.residual : y;
}

}  // namespace kinevox
