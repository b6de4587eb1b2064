// A place in a checkpoint's tree of names. A layer is given one, and states the shape that it expects of each tensor;
// a missing or misshapen one is a bad_model error with the file and the full name.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "tensor/matrix.h"
#include "weights/source.h"

namespace kinevox {

class LoraStack;

class Weights {
 public:
  Weights(std::shared_ptr<const WeightSource> source, Device device);

  Weights operator/(std::string_view name) const;
  Weights operator/(int index) const;

  // The same place, from which matrix() gives matrices held so, however they are stored.
  Weights with(Quantization quantization) const;

  // The same place, from which matrix() gives matrices held as they are stored: packed ones stay packed.
  Weights as_stored() const;

  // The same place, from which matrix() rounds to 8 bits what it would have rounded to 4.
  Weights sensitive() const;

  // The same place, for layers that compute in `dtype`: float32, as at first, or bf16.
  Weights with(DType dtype) const;

  // The same place in another source.
  Weights with(std::shared_ptr<const WeightSource> source) const;

  // The same place, whose linear layers follow the LoRAs that `loras` holds whenever they are called.
  Weights with(std::shared_ptr<const LoraStack> loras) const;

  const std::string& name() const { return prefix_; }
  const std::shared_ptr<const LoraStack>& loras() const { return loras_; }
  Device device() const { return device_; }
  DType dtype() const { return dtype_; }
  const WeightSource& source() const { return *source_; }

  // Of all the tensors under this place.
  std::vector<std::string> full_names() const;

  bool has(std::string_view name) const;
  Shape shape(std::string_view name) const;

  // In dtype(), on the device.
  Tensor tensor(std::string_view name, const Shape& shape) const;

  // In the file's floating-point type, and where the source has it: as a rule on the host, in the mapped file.
  Tensor stored(std::string_view name, const Shape& shape) const;

  struct Rows {
    std::string_view layer;  // Under this place; empty for the place itself.
    std::int64_t count;
  };

  // The `weight` [count, in] of each of these linear layers, plain or in MLX's packing, stacked as one matrix. A matrix
  // whose `in` is no multiple of the group size stays in floating point. `gain` [in] is the weight of the norm before
  // it: rounding to 4 bits takes the most care over the inputs that this makes large.
  Matrix matrix(const std::vector<Rows>& layers, std::int64_t in, const Tensor& gain = {}) const;

  // How the linear layer here is stored.
  Quantization stored_quantization(std::int64_t in) const;

  // The packed `weight` [out, in] here, where the source has it.
  Quantized packed(std::int64_t out, std::int64_t in, int bits) const;

  // "FILE has NAME PROBLEM; REMEDY."
  Error unfit(std::string_view name, std::string_view problem) const;

 private:
  std::string full_name(std::string_view name) const;
  Tensor read(std::string_view name, const Shape& expected) const;

  std::shared_ptr<const WeightSource> source_;
  std::shared_ptr<const LoraStack> loras_;
  Device device_;
  DType dtype_ = DType::f32;
  std::optional<Quantization> quantization_ = Quantization::none;  // Nothing for as stored.
  bool sensitive_ = false;
  std::string prefix_;
};

}  // namespace kinevox
