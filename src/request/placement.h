// Where a model runs and how its weights are held.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kinevox {

struct Device {
  enum class Kind { cpu, cuda, metal };  // Apple's GPU is one device, whether MLX or libtorch's MPS drives it.

  Kind kind = Kind::cpu;
  int index = 0;

  bool operator==(const Device&) const = default;
};

inline constexpr Device kHost{};
inline constexpr Device kMetal{.kind = Device::Kind::metal};

// "cpu", "cuda", "cuda:N", or "metal" or its other name "mps"; nothing for "auto". Anything else is an
// invalid_request.
std::optional<Device> parse_device(std::string_view name);

// "cpu", "cuda:N" or "metal".
std::string to_string(Device device);

// The bits in which a decoder's matrices are held. `none` means floating point.
enum class Quantization { none = 0, four_bits = 4, eight_bits = 8 };

// "none", "4" or "8". Anything else is an invalid_request.
Quantization parse_quantization(std::string_view name);

std::string to_string(Quantization quantization);

}  // namespace kinevox
