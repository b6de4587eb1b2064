// How far a paid request has come, on the disk, so that no restart or crash sends it twice.
//
// It is a folder that only its owner can read, with the clip and a list of steps. Each step is synced before the next
// begins, and the first before the request is sent. So a list that is there at all, even torn, forbids sending.
#pragma once

#include <filesystem>
#include <string>

#include "base/files.h"
#include "hub/ltx_cloud.h"

namespace kinevox {

class CloudReceipt {
 public:
  // That of a job, whose folder the queue removes.
  explicit CloudReceipt(const std::filesystem::path& folder);

  // That of a command, which has no id. It is the one that the same request left, unless a command that is still
  // running has that. `digest` tells requests apart.
  static CloudReceipt of_command(const std::filesystem::path& home, const std::string& digest);

  bool is_sent() const { return sent_; }
  const LtxCloud::Ticket& ticket() const { return ticket_; }
  bool has_clip() const { return has_clip_; }
  std::filesystem::path clip() const { return folder_ / "clip.mp4"; }

  // Whether another run could get the clip without paying again.
  bool can_resume() const { return has_clip_ || !ticket_.id.empty() || !ticket_.url.empty(); }

  void mark_sent();
  void note(const LtxCloud::Ticket& ticket);
  void mark_clip_whole();

  // From now on the same request is a new one. It never throws.
  void discard() const;

 private:
  CloudReceipt(std::filesystem::path folder, Descriptor steps);

  void add(const std::string& step);

  std::filesystem::path folder_;
  Descriptor steps_;
  bool sent_ = false;
  LtxCloud::Ticket ticket_;
  bool has_clip_ = false;
};

}  // namespace kinevox
