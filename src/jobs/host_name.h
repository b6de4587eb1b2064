// The name by which leases and nodes tell this machine from others.
#pragma once

#include <unistd.h>

#include <array>
#include <string>

namespace kinevox {

inline std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace kinevox
