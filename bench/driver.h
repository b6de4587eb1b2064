// The `main` of the small programs that benchmarks and evaluations run.
#pragma once

#include <fmt/core.h>

#include <exception>
#include <string>
#include <vector>

namespace kinevox {

// Calls `run` with the arguments, and gives the exit status. A failure's message goes to stderr.
inline int run_driver(void (*run)(const std::vector<std::string>&), int argc, char** argv) {
  try {
    run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}

}  // namespace kinevox
