#include <ATen/EmptyTensor.h>
#include <ATen/native/CPUFallback.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/convolution.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/resize_native.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/unfold_native.h>
#include <ATen/ops/view_native.h>
#include <torch/library.h>

#include <fstream>
#include <set>
#include <string>

#include "tensor/mps/mock_device.h"

namespace mock_mps {
namespace {

// By name and overload, such as "add.out".
const std::set<std::string>& operations_with_kernels() {
  static const std::set<std::string> names = [] {
    std::ifstream file(NATIVE_FUNCTIONS);
    TORCH_CHECK(file, "cannot read ", NATIVE_FUNCTIONS);
    constexpr std::string_view kEntry = "- func: ";
    std::set<std::string> found;
    std::string name;
    for (std::string line; std::getline(file, line);) {
      if (line.starts_with(kEntry)) name = line.substr(kEntry.size(), line.find('(') - kEntry.size());
      const std::string keys = line.substr(0, line.find_first_of(":#")) + ",";  // As in "    CPU, MPS: kernel".
      if (keys.find(" MPS,") != std::string::npos) found.insert(name);
    }
    return found;
  }();
  return names;
}

void require_kernel(const std::string& name) {
  TORCH_CHECK(operations_with_kernels().contains(name), "MPS has no kernel for ", name);
}

void check_operand(const at::Tensor& x, const std::string& operation) {
  if (!x.defined()) return;
  TORCH_CHECK(x.is_mps() || x.dim() == 0, operation, " was given tensors on both MPS and ", x.device());
  TORCH_CHECK(!c10::isBarebonesUnsignedType(x.scalar_type()), "MPS can hardly compute in ", x.scalar_type());
}

void check_and_run_on_cpu(const c10::OperatorHandle& operation, torch::jit::Stack* stack) {
  const std::string name = toString(operation.operator_name()).substr(std::string_view("aten::").size());
  require_kernel(name);
  const auto& parameters = operation.schema().arguments();
  const auto arguments = torch::jit::last(stack, parameters.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].isTensor()) check_operand(arguments[i].toTensor(), name);
    if (arguments[i].isTensorList()) {
      for (const at::Tensor& x : arguments[i].toTensorVector()) check_operand(x, name);
    }
    if (parameters[i].name() == "mat2") {
      TORCH_CHECK(arguments[i].toTensor().size(-2) < 32767, "M1 and M2 get so long a product wrong");
    }
  }
  at::native::cpu_fallback(operation, stack, /*error_on_views=*/true);
}

at::ScalarType checked(std::optional<at::ScalarType> type) {
  TORCH_CHECK(type != at::kDouble, "MPS has no float64");
  return type.value_or(at::kFloat);
}

at::Tensor empty(at::IntArrayRef shape, std::optional<at::ScalarType> type, std::optional<at::Layout> /*layout*/,
                 std::optional<at::Device> /*device*/, std::optional<bool> /*pinned*/,
                 std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(shape, allocator(), c10::DispatchKeySet(c10::DispatchKey::MPS), checked(type),
                                   format);
}

at::Tensor empty_strided(at::IntArrayRef shape, at::IntArrayRef strides, std::optional<at::ScalarType> type,
                         std::optional<at::Layout> /*layout*/, std::optional<at::Device> /*device*/,
                         std::optional<bool> /*pinned*/) {
  return at::detail::empty_strided_generic(shape, strides, allocator(), c10::DispatchKeySet(c10::DispatchKey::MPS),
                                           checked(type));
}

// The same memory, as a tensor of the CPU.
at::Tensor exposed(const at::Tensor& x) {
  if (x.is_cpu()) return x;
  auto* start = static_cast<char*>(address_of(x.storage().data()));
  return at::from_blob(start + x.storage_offset() * x.itemsize(), x.sizes(), x.strides(), x.scalar_type());
}

at::Tensor& copy(at::Tensor& to, const at::Tensor& from, bool non_blocking) {
  TORCH_CHECK(!non_blocking, "a copy that does not block may outlive its source");
  TORCH_CHECK(from.is_mps() || from.storage().resizable(), "Metal was given borrowed pages, which may be read-only");
  if (to.numel() > 0) exposed(to).copy_(exposed(from));
  return to;
}

at::Tensor copy_and_resize(const at::Tensor& from, const at::Tensor& to) { return to.resize_as_(from).copy_(from); }

// Where libtorch has MPS, it calls _mps_convolution in the place of this.
at::Tensor convolution(const at::Tensor& x, const at::Tensor& weight, const std::optional<at::Tensor>& bias,
                       at::IntArrayRef stride, at::IntArrayRef padding, at::IntArrayRef dilation, bool transposed,
                       at::IntArrayRef output_padding, std::int64_t groups) {
  require_kernel("_mps_convolution");
  TORCH_CHECK(x.is_mps() && weight.is_mps() && !(bias && bias->defined()) && !transposed);
  TORCH_CHECK(x.is_contiguous() && weight.is_contiguous(), "MPS has misread the views that it convolves");
  TORCH_CHECK(x.scalar_type() == weight.scalar_type(), "MPS convolves only like types");
  const auto floats = [](const at::Tensor& y) { return exposed(y).to(at::kFloat); };  // Far faster on a CPU.
  return at::convolution(floats(x), floats(weight), {}, stride, padding, dilation, transposed, output_padding, groups)
      .to(x.options());
}

// The CPU has no kernels for these two. They follow ATen/native/mps/kernels/Quantized.metal.
at::Tensor pack_int4(const at::Tensor& codes, std::int64_t inner_tiles) {
  require_kernel("_convert_weight_to_int4pack");
  TORCH_CHECK(codes.is_mps() && codes.scalar_type() == at::kByte && codes.size(0) % 8 == 0);
  return codes.clone().view(at::kInt).view({codes.size(0) / 8, codes.size(1) / (8 * inner_tiles), 32, inner_tiles / 2});
}

at::Tensor multiply_int4(const at::Tensor& x, const at::Tensor& packed, std::int64_t group, const at::Tensor& ranges) {
  require_kernel("_weight_int4pack_mm");
  const std::int64_t out = 8 * packed.size(0);
  TORCH_CHECK(x.is_mps() && x.is_contiguous() && x.storage_offset() % 4 == 0 && ranges.is_mps() &&
              ranges.is_contiguous() && ranges.scalar_type() == x.scalar_type());
  TORCH_CHECK(ranges.sizes() == at::IntArrayRef({x.size(1) / group, out, 2}));
  const at::Tensor bytes = exposed(packed).view(at::kByte);
  const at::Tensor codes = at::stack({bytes.bitwise_right_shift(4), bytes.bitwise_and(15)}, -1).view({out, -1, group});
  const auto parts = exposed(ranges).transpose(0, 1).chunk(2, -1);
  return exposed(x).mm(codes.to(x.scalar_type()).sub(8).mul(parts[0]).add(parts[1]).flatten(1).t()).to(x.device());
}

}  // namespace

TORCH_LIBRARY_IMPL(_, MPS, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<&check_and_run_on_cpu>());
}

TORCH_LIBRARY_IMPL(aten, MPS, library) {
  library.impl("empty.memory_format", empty);
  library.impl("empty_strided", empty_strided);
  library.impl("resize_", at::native::resize_);
  library.impl("as_strided", at::native::as_strided_tensorimpl);
  library.impl("view", at::native::view);
  library.impl("_reshape_alias", at::native::_reshape_alias);
  library.impl("unfold", at::native::unfold);
  library.impl("copy_", copy);
  library.impl("_copy_from_and_resize", copy_and_resize);
  library.impl("convolution_overrideable", convolution);
  library.impl("_convert_weight_to_int4pack", pack_int4);
  library.impl("_weight_int4pack_mm", multiply_int4);
}

}  // namespace mock_mps
