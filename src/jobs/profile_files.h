// Where profiles are kept: FOLDER/KIND/TIME-ID.jsonl, so that a kind's names sort by age.
#pragma once

#include <atomic>
#include <filesystem>
#include <optional>

#include "jobs/profile.h"

namespace kinevox {

struct StoredProfile {
  Profile profile;
  std::filesystem::path file;  // Empty if none was written.
};

// The file of one run. One thread writes, and any may call path().
class ProfileFile {
 public:
  ProfileFile(const std::filesystem::path& folder, const Profile& profile);

  // A failure is logged once, and a later write makes up for it.
  void write(const Profile& profile);

  // Empty until something is written.
  std::filesystem::path path() const { return exists_ ? path_ : std::filesystem::path(); }

  // Deletes the oldest of its kind, until `kept` are left.
  void prune_beside(int kept) const;

 private:
  const std::filesystem::path path_;
  std::atomic<bool> exists_ = false;
  std::optional<Profile> written_;
  bool has_failed_ = false;
};

// The last to change, of the newest readable profile of each kind.
std::optional<StoredProfile> read_last_profile(const std::filesystem::path& folder);

}  // namespace kinevox
