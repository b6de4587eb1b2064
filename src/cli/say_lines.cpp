#include "cli/say_lines.h"

#include <CLI/Error.hpp>
#include <nlohmann/json.hpp>

#include "base/wording.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFlaggedStatus = 3;

// As a player shows it.
std::string format_time(double seconds) {
  const auto tenths = static_cast<std::int64_t>(seconds * 10);
  return fmt::format("{}:{:02}:{:02}.{}", tenths / 36000, tenths / 600 % 60, tenths / 10 % 60, tenths % 10);
}

}  // namespace

BookEvents show_lines(StatusLine& status) {
  const auto progress = [&status](const BookProgress& now) {
    if (now.phase == BookProgress::Phase::reading) return status.show("Reading the text");
    status.show(fmt::format("{}: {}{}", now.phase == BookProgress::Phase::speaking ? "Speaking" : "Joining",
                            describe(now),
                            now.seconds_left ? fmt::format(", about {} left", format_seconds(*now.seconds_left)) : ""));
  };
  return {.progress = progress, .warning = print_warning};
}

void note_lines(const Json& report) {
  if (!report.contains("lines")) return;
  const auto count = [&](const char* name) { return report.at("lines").at(name).get<int>(); };
  const Json& flagged = report.at("flagged");
  const Json& model = report.at("verify_model");
  print_note(fmt::format("Lines: {} made and {} reused; {}.", count("made"), count("reused"),
                         model.is_null() ? "not checked"
                                         : fmt::format("{} checked by {}, and {} taken again", count("checked"),
                                                       printable(model.get<std::string>()), count("remade"))));
  if (flagged.empty()) return;
  print_note(fmt::format("{} still wrong. The audio has the best take of each:",
                         flagged.size() == 1 ? "1 line is" : fmt::format("{} lines are", flagged.size())));
  for (const Json& line : flagged) {
    const auto text = [&](const char* name) { return printable(line.at(name).get<std::string>()); };
    print_note(fmt::format("  {}  {}\n             {}", format_time(line.at("start")), text("text"), text("problem")));
  }
  print_note("Reword them or raise --takes, and run the command again: only those lines will be made.");
}

void exit_if_flagged(const Json& report) {
  if (report.contains("flagged") && !report.at("flagged").empty()) throw CLI::RuntimeError(kFlaggedStatus);
}

}  // namespace kinevox
