#include "cli/qualify/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <nlohmann/json.hpp>

#include "cli/table.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

std::string text(const Json& value) { return value; }
std::string verdict(const Json& passed) { return passed == true ? "passed" : "FAILED"; }
std::string seconds(const Json& value) { return fmt::format("{:.1f} s", value.get<double>()); }
std::string hash_start(const Json& value) { return text(value).substr(0, 12); }

std::string mebibytes(const Json& bytes) {
  return fmt::format("{} MiB", fmt::group_digits(std::llround(bytes.get<double>() / (1 << 20))));
}

struct Column {
  const char* heading;
  const char* ours;  // JSON pointers into a run.
  const char* known;
  std::string (*format)(const Json&);
};

constexpr auto kColumns = std::to_array<Column>({
    {"CLIP", "/size", "/known/machine", text},
    {"ENGINE", "/identity/engine", nullptr, text},
    {"DEVICE", "/identity/device", nullptr, text},
    {"WALL TIME", "/wall_seconds", "/known/wall_seconds", seconds},
    {"ENGINE PEAK", "/memory/engine_peak_bytes", "/known/peak_bytes", mebibytes},
    {"TREE RSS", "/memory/process_tree_peak_bytes", nullptr, mebibytes},
    {"FOOTPRINT", "/memory/footprint_peak_bytes", nullptr, mebibytes},
    {"SHA-256", "/clip/sha256", nullptr, hash_start},
    {"RESULT", "/passed", nullptr, verdict},
});

// Empty if the run has no such figure.
std::string cell(const Json& run, const char* path, const Column& column) {
  if (path == nullptr || !run.contains(Json::json_pointer(path))) return "";
  const Json& value = run.at(Json::json_pointer(path));
  return value.is_null() ? "" : column.format(value);
}

}  // namespace

std::string format_figures(const Json& runs) {
  std::vector<Column> columns;
  std::ranges::copy_if(kColumns, std::back_inserter(columns), [&](const Column& column) {
    return std::ranges::any_of(runs, [&](const Json& run) { return !cell(run, column.ours, column).empty(); });
  });
  std::vector<TableRow> rows;
  const auto add_row = [&](const auto& text_of) {
    std::ranges::transform(columns, std::back_inserter(rows.emplace_back()), text_of);
  };
  add_row([](const Column& column) { return column.heading; });
  for (const Json& run : runs) {
    add_row([&](const Column& column) { return cell(run, column.ours, column); });
    if (run.at("known").is_null()) continue;
    add_row([&](const Column& column) { return cell(run, column.known, column); });
    rows.back().front() = fmt::format("  {}, known", rows.back().front());
  }
  return format_table(rows);
}

std::vector<std::string> list_failures(const Json& runs) {
  std::vector<std::string> lines;
  for (const Json& run : runs) {
    for (const Json& check : run.at("checks")) {
      if (check.at("passed") == true) continue;
      lines.push_back(fmt::format("{} failed the check {}. {}", text(run.at("size")), text(check.at("name")),
                                  text(check.at("detail"))));
    }
  }
  return lines;
}

}  // namespace kinevox
