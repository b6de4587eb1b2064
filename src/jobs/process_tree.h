#pragma once

#include <cstdint>

namespace kinevox {

struct ProcessTree {
  int processes = 0;
  std::int64_t resident_bytes = 0;  // Summed, so a page that two of them share counts twice.
};

// This process and its living descendants, but for one that has left its session.
ProcessTree measure_process_tree();

}  // namespace kinevox
