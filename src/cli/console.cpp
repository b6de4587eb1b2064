#include "cli/console.h"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "base/environment.h"
#include "base/files.h"

namespace kinevox {
namespace {

std::atomic<int> results = STDOUT_FILENO;

}  // namespace

void print_result(std::string_view text) { write_all(results, fmt::format("{}\n", text), "to stdout"); }

void print_json(const nlohmann::ordered_json& value) {
  print_result(value.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace));
}

bool can_redraw() { return ::isatty(STDERR_FILENO) != 0 && environment_variable("TERM") != "dumb"; }

void print_note(std::string_view text) {
  const std::string line = fmt::format("{}{}\n", can_redraw() ? "\r\033[K" : "", text);
  std::fwrite(line.data(), 1, line.size(), stderr);
}

int take_stdout() {
  results = STDERR_FILENO;
  return STDOUT_FILENO;
}

}  // namespace kinevox
