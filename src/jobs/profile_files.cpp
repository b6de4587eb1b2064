#include "jobs/profile_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <tuple>
#include <vector>

#include "base/files.h"
#include "base/log.h"
#include "base/utc.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

std::string as_name(std::string_view text) {
  std::string name(text.substr(0, 100));
  for (char& c : name) {
    if (std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '_') c = '-';
  }
  return name;
}

std::string file_name(const Profile& profile) {
  std::string time = format_utc(profile.started_at);
  std::erase_if(time, [](char c) { return c == '-' || c == ':'; });
  return time + '-' + as_name(profile.id) + ".jsonl";
}

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure), end; entry != end; entry.increment(failure)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

// Newest first. A file that a user named is not one of them.
std::vector<std::string> profiles_in(const fs::path& folder) {
  std::vector<std::string> names = names_in(folder);
  std::erase_if(names, [](const std::string& name) {
    return !name.ends_with(".jsonl") || name.find("Z-") != std::string_view("20260301T093000.250").size();
  });
  std::ranges::sort(names, std::greater());
  return names;
}

// Adds all of `lines` or none, so that a full disk leaves no torn line for the next to be joined to.
void append(const fs::path& path, std::string_view lines) {
  const Descriptor file = open_file(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
  const off_t size = ::lseek(file.get(), 0, SEEK_END);
  try {
    write_all(file.get(), lines, path.native());
  } catch (const Error&) {
    std::ignore = ::ftruncate(file.get(), size);
    throw;
  }
}

void make_private_folders(const fs::path& kind) {
  std::error_code seen_by_the_open;
  fs::create_directories(kind.parent_path().parent_path(), seen_by_the_open);
  ::mkdir(kind.parent_path().c_str(), 0700);
  ::mkdir(kind.c_str(), 0700);
}

}  // namespace

ProfileFile::ProfileFile(const fs::path& folder, const Profile& profile)
    : path_(folder / as_name(profile.kind) / file_name(profile)) {}

void ProfileFile::write(const Profile& profile) {
  try {
    if (::access(path_.c_str(), F_OK) != 0) {
      written_.reset();
      make_private_folders(path_.parent_path());
    }
    append(path_, profile_records(written_, profile));
    written_ = profile;
    exists_ = true;
  } catch (const std::exception& exception) {
    if (std::exchange(has_failed_, true)) return;
    log_event("profile_not_written", {{"file", path_.native()}, {"error", to_string(as_error(exception).code())}});
  }
}

void ProfileFile::prune_beside(int kept) const {
  std::vector<std::string> others = profiles_in(path_.parent_path());
  std::erase(others, path_.filename().native());  // It stays even if the clock was set back.
  for (std::size_t i = std::max(kept, 1) - 1; i < others.size(); ++i) {
    ::unlink((path_.parent_path() / others[i]).c_str());
  }
}

std::optional<StoredProfile> read_last_profile(const fs::path& folder) {
  std::optional<StoredProfile> last;
  for (const std::string& kind : names_in(folder)) {
    for (const std::string& name : profiles_in(folder / kind)) {
      const std::optional<Profile> profile = read_profile(folder / kind / name);
      if (!profile) continue;
      if (!last || profile->updated_at > last->profile.updated_at) last = {*profile, folder / kind / name};
      break;
    }
  }
  return last;
}

}  // namespace kinevox
