#pragma once

#include <string>

#include "base/files.h"

namespace kinevox {

// The version that requirements/mlx.txt fetches for a Mac.
inline std::string pinned_mlx() {
  const std::string text = read_file("requirements/mlx.txt"), name = "mlx-metal==";
  const std::size_t start = text.find(name) + name.size();
  return text.substr(start, text.find_first_of("; \n", start) - start);
}

}  // namespace kinevox
