#include "request/placement.h"

#include <fmt/core.h>

#include <charconv>

#include "base/error.h"

namespace kinevox {

std::optional<Device> parse_device(std::string_view name) {
  if (name == "auto") return std::nullopt;
  if (name == "cpu") return kHost;
  if (name == "metal" || name == "mps") return kMetal;
  Device device{.kind = Device::Kind::cuda};
  if (name == "cuda") return device;
  if (constexpr std::string_view prefix = "cuda:"; name.starts_with(prefix)) {
    const char* end = name.data() + name.size();
    const auto [stop, error] = std::from_chars(name.data() + prefix.size(), end, device.index);
    if (error == std::errc{} && stop == end && device.index >= 0) return device;
  }
  throw Error({.code = ErrorCode::invalid_request,
               .field = "device",
               .cause = fmt::format("There is no device called '{}'.", name),
               .remedy = "Use auto, cpu, cuda, cuda:N or metal."});
}

std::string to_string(Device device) {
  if (device.kind == Device::Kind::cuda) return fmt::format("cuda:{}", device.index);
  if (device == kMetal) return "metal";
  return device == kHost ? "cpu" : fmt::format("cpu:{}", device.index);
}

Quantization parse_quantization(std::string_view name) {
  for (const Quantization known : {Quantization::none, Quantization::four_bits, Quantization::eight_bits}) {
    if (name == to_string(known)) return known;
  }
  throw Error({.code = ErrorCode::invalid_request,
               .field = "quantize",
               .cause = fmt::format("Weights cannot be quantised to '{}'.", name),
               .remedy = "Use 8, 4 or none."});
}

std::string to_string(Quantization quantization) {
  return quantization == Quantization::none ? "none" : std::to_string(static_cast<int>(quantization));
}

}  // namespace kinevox
