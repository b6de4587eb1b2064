#include "jobs/cloud/receipt.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <nlohmann/json.hpp>
#include <sstream>

#include "jobs/private_files.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr const char* kSteps = "steps.jsonl";

Descriptor open_steps(const fs::path& folder) {
  return open_file(private_folder(folder) / kSteps, O_RDWR | O_CREAT | O_APPEND, 0600);
}

}  // namespace

CloudReceipt::CloudReceipt(const fs::path& folder) : CloudReceipt(folder, open_steps(folder)) {}

CloudReceipt::CloudReceipt(fs::path folder, Descriptor steps) : folder_(std::move(folder)), steps_(std::move(steps)) {
  std::istringstream lines(read_file(folder_ / kSteps));
  for (std::string line; std::getline(lines, line);) {
    sent_ = true;
    const Json step = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!step.is_object()) continue;
    ticket_ = {.id = step.value("id", ticket_.id), .url = step.value("url", ticket_.url)};
    has_clip_ = has_clip_ || (step.contains("clip") && size_of(clip()) > 0);
  }
}

CloudReceipt CloudReceipt::of_command(const fs::path& home, const std::string& digest) {
  fs::create_directories(home);
  const fs::path parent = private_folder(home / "cloud");
  sync_to_disk(home);
  for (int number = 1;; ++number) {
    const fs::path folder = parent / fmt::format("{}-{}", digest, number);
    Descriptor steps = open_steps(folder);
    if (::flock(steps.get(), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) throw io_error("lock", folder.string());
      continue;
    }
    struct stat status = {};
    const bool just_discarded = ::fstat(steps.get(), &status) == 0 && status.st_nlink == 0;
    if (!just_discarded) return {folder, std::move(steps)};
  }
}

void CloudReceipt::mark_sent() {
  sync_to_disk(folder_);
  sync_to_disk(folder_.parent_path());
  add(Json{{"sent", true}}.dump());
  sent_ = true;
}

void CloudReceipt::note(const LtxCloud::Ticket& ticket) {
  ticket_ = ticket;
  add(Json{{"id", ticket.id}, {"url", ticket.url}}.dump());
}

void CloudReceipt::mark_clip_whole() {
  sync_to_disk(clip());
  sync_to_disk(folder_);
  add(Json{{"clip", true}}.dump());
  has_clip_ = true;
}

void CloudReceipt::discard() const {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

// The line before it may be torn.
void CloudReceipt::add(const std::string& step) {
  write_all(steps_.get(), "\n" + step, (folder_ / kSteps).string());
  sync_to_disk(folder_ / kSteps);
}

}  // namespace kinevox
