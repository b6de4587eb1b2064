#include "weights/weights.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "tensor/ops.h"

namespace kinevox {
namespace {

Quantized stack(const std::vector<Quantized>& parts) {
  const auto all = [&](Tensor Quantized::*member) {
    std::vector<Tensor> tensors;
    tensors.reserve(parts.size());
    for (const Quantized& part : parts) tensors.push_back(part.*member);
    return concat(tensors, 0);
  };
  return {all(&Quantized::codes), all(&Quantized::scales), all(&Quantized::biases), parts.front().bits};
}

// How much an error in each input's weights counts.
std::vector<float> importance(const Tensor& gain, std::int64_t in) {
  return gain ? to_floats(gain * gain) : std::vector<float>(in, 1);
}

}  // namespace

Weights::Weights(std::shared_ptr<const WeightSource> source, Device device)
    : source_(std::move(source)), device_(device) {}

Weights Weights::operator/(std::string_view name) const {
  Weights child = *this;
  child.prefix_ = full_name(name);
  return child;
}

Weights Weights::operator/(int index) const { return *this / std::to_string(index); }

Weights Weights::with(Quantization quantization) const {
  Weights same = *this;
  same.quantization_ = quantization;
  return same;
}

Weights Weights::sensitive() const {
  Weights same = *this;
  same.sensitive_ = true;
  return same;
}

Weights Weights::as_stored() const {
  Weights same = *this;
  same.quantization_.reset();
  return same;
}

Weights Weights::with(DType dtype) const {
  Weights same = *this;
  same.dtype_ = dtype;
  return same;
}

Weights Weights::with(std::shared_ptr<const WeightSource> source) const {
  Weights same = *this;
  same.source_ = std::move(source);
  return same;
}

Weights Weights::with(std::shared_ptr<const LoraStack> loras) const {
  Weights same = *this;
  same.loras_ = std::move(loras);
  return same;
}

std::vector<std::string> Weights::full_names() const {
  std::vector<std::string> names = source_->names();
  const std::string start = prefix_.empty() ? "" : prefix_ + ".";
  std::erase_if(names, [&](const std::string& name) { return !name.starts_with(start); });
  return names;
}

std::string Weights::full_name(std::string_view name) const {
  return fmt::format("{}{}{}", prefix_, prefix_.empty() || name.empty() ? "" : ".", name);
}

bool Weights::has(std::string_view name) const { return source_->shape(full_name(name)).has_value(); }

Shape Weights::shape(std::string_view name) const {
  if (std::optional<Shape> found = source_->shape(full_name(name))) return *found;
  throw bad_model_file(source_->file(), fmt::format("lacks the tensor {}, so it belongs to another model or variant "
                                                    "than its config describes",
                                                    full_name(name)));
}

Error Weights::unfit(std::string_view name, std::string_view problem) const {
  return bad_model_file(source_->file(), fmt::format("has {} {}", full_name(name), problem));
}

Tensor Weights::read(std::string_view name, const Shape& expected) const {
  if (const Shape found = shape(name); found != expected) {
    throw unfit(name, fmt::format("of shape [{}] where [{}] is needed, so it belongs to another model or variant than "
                                  "its config describes",
                                  fmt::join(found, ", "), fmt::join(expected, ", ")));
  }
  return source_->read(full_name(name));
}

Tensor Weights::stored(std::string_view name, const Shape& shape) const {
  Tensor tensor = read(name, shape);
  if (tensor.dtype() == DType::i32 || tensor.dtype() == DType::u32 || tensor.dtype() == DType::u8) {
    throw unfit(name, "as integers where floats belong");
  }
  return tensor;
}

Tensor Weights::tensor(std::string_view name, const Shape& shape) const {
  return to_device(cast(stored(name, shape), dtype_), device_);
}

Quantization Weights::stored_quantization(std::int64_t in) const {
  if (!has("scales")) return Quantization::none;
  const Shape codes = shape("weight");
  const Shape scales = shape("scales");
  if (codes.size() == 2 && scales.size() == 2 && scales[1] * Quantized::kGroupSize == in) {
    if (codes[1] * 4 == in) return Quantization::eight_bits;
    if (codes[1] * 8 == in) return Quantization::four_bits;
  }
  throw unfit("weight", fmt::format("packed otherwise than as {} inputs of 4 or 8 bits in groups of {}", in,
                                    Quantized::kGroupSize));
}

Quantized Weights::packed(std::int64_t out, std::int64_t in, int bits) const {
  const Shape groups = {out, in / Quantized::kGroupSize};
  const Tensor codes = read("weight", {out, in * bits / 32});
  if (codes.dtype() != DType::u32) throw unfit("weight", "in another type than U32, although it has scales");
  return {codes, cast(stored("scales", groups), DType::bf16), cast(stored("biases", groups), DType::bf16), bits};
}

Matrix Weights::matrix(const std::vector<Rows>& layers, std::int64_t in, const Tensor& gain) const {
  const Quantization as_stored = (*this / layers.front().layer).stored_quantization(in);
  Quantization held = quantization_.value_or(as_stored);
  if (sensitive_ && held == Quantization::four_bits && held != as_stored) held = Quantization::eight_bits;
  const int bits = in % Quantized::kGroupSize == 0 ? static_cast<int>(held) : 0;
  std::vector<Tensor> dense_parts;
  std::vector<Quantized> packed_parts;
  for (const auto& [layer, out] : layers) {
    const Weights w = *this / layer;
    const int stored_bits = static_cast<int>(w.stored_quantization(in));
    if (bits != 0 && bits == stored_bits) {
      packed_parts.push_back(w.packed(out, in, bits));
      continue;
    }
    const Tensor dense = stored_bits == 0 ? w.stored("weight", {out, in}) : dequantize(w.packed(out, in, stored_bits));
    if (bits == 0) {
      dense_parts.push_back(dtype_ == DType::f32 ? dense : cast(dense, dtype_));
    } else {
      packed_parts.push_back(
          quantize(to_device(dense, kHost), bits, bits == 4 ? importance(gain, in) : std::vector<float>()));
    }
  }
  return bits == 0 ? Matrix(concat(dense_parts, 0), device_) : Matrix(stack(packed_parts), device_);
}

}  // namespace kinevox
