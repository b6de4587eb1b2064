// How PyTorch stores a tensor: as a strided view of a storage, which is a member of the archive.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "tensor/tensor.h"
#include "weights/pickle.h"

namespace kinevox {

// The globals that describe one.
inline constexpr std::string_view kRebuildTensor = "torch._utils _rebuild_tensor_v2";
inline constexpr std::string_view kBFloat16Storage = "torch BFloat16Storage";
inline constexpr std::string_view kHalfStorage = "torch HalfStorage";
inline constexpr std::string_view kFloatStorage = "torch FloatStorage";

class TorchView {
 public:
  using FindStorage = std::function<std::optional<std::string_view>(std::string_view key)>;

  // From the arguments of kRebuildTensor. Nothing if they are malformed, or describe a tensor that reaches outside its
  // storage or is larger than it.
  static std::optional<TorchView> parse(const PickleValue& arguments, const FindStorage& find_storage);

  // The same where the first argument is no persistent id, and `storage_id` is the one that it stands for.
  static std::optional<TorchView> parse(const PickleValue& arguments, const PickleValue& storage_id,
                                        const FindStorage& find_storage);

  const Shape& shape() const { return shape_; }

  Tensor contiguous() const;

 private:
  TorchView() = default;

  bool fits(std::int64_t elements) const;

  std::string_view storage_;
  DType dtype_ = DType::f32;
  std::int64_t offset_ = 0;  // In elements, as are the strides.
  Shape shape_, strides_;
};

}  // namespace kinevox
