#include "cli/say_captions.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "request/checks.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

// Either may be yet to be made.
bool same_place(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  if (fs::equivalent(a, b, absent)) return true;
  const fs::path place = fs::weakly_canonical(fs::absolute(a, absent), absent);
  return !place.empty() && place == fs::weakly_canonical(fs::absolute(b, absent), absent);
}

}  // namespace

void ask_for_captions(const CaptionOptions& options, BookRequest& request) {
  if (options.files.empty()) {
    if (options.unit) throw refusal("captions_by", "There are no captions to write.", "Name a file with --captions.");
    return;
  }
  if (request.lines == false) {
    throw refusal("captions", "Captions are timed line by line, which is turned off.", "Leave out --no-lines.");
  }
  request.lines = true;
}

SayCaptions::SayCaptions(const CaptionOptions& options, std::vector<fs::path> others)
    : unit_(options.unit.value_or(CaptionUnit::sentence)) {
  for (const std::string& path : options.files) {
    for (const fs::path& other : others) {
      if (!same_place(path, other)) continue;
      throw refusal("captions", fmt::format("{} is also another file of this command, and would be lost.", path),
                    "Choose another name.");
    }
    try {
      files_.emplace_back(path);
    } catch (const Error& error) {
      throw blame("captions", error);
    }
    others.emplace_back(path);
  }
}

void SayCaptions::write(const Source& source) const {
  for (const File& file : files_) source(file.format, unit_, file.output.descriptor(), file.name);
}

void SayCaptions::commit(nlohmann::ordered_json& report) {
  for (File& file : files_) report["captions"].push_back(file.output.commit().string());
}

}  // namespace kinevox
