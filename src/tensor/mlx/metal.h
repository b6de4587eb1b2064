#pragma once

#include <mlx/device.h>

#include <cstdint>
#include <string>
#include <variant>

namespace kinevox {

// One of the sizes that MLX reports of Apple's GPU.
inline std::int64_t metal_bytes(const std::string& key) {
  return static_cast<std::int64_t>(std::get<std::size_t>(mlx::core::device_info(mlx::core::Device::gpu).at(key)));
}

inline std::int64_t recommended_bytes() { return metal_bytes("max_recommended_working_set_size"); }

}  // namespace kinevox
