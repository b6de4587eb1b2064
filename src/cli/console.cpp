#include "cli/console.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <nlohmann/json.hpp>

#include "base/files.h"

namespace kinevox {

void print_result(std::string_view text) { write_all(STDOUT_FILENO, fmt::format("{}\n", text), "to stdout"); }

void print_json(const nlohmann::ordered_json& value) {
  print_result(value.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace));
}

void print_note(std::string_view text) {
  const std::string line = fmt::format("{}{}\n", ::isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "", text);
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace kinevox
