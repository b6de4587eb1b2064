// The pieces of long speech, stored by content in `pieces` of the data folder, for every process:
//
//   KEY-0.flac, KEY-0.json    a line's first take and its record. A piece exists once both do, and agree
//   running/NAME/keys         the lines of a running job, which holds an flock on the file. They are never evicted
//
// Each file appears whole or not at all. Whoever adds or deletes holds the lock `.lock`, and readers never wait.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/files.h"
#include "jobs/book/piece.h"

namespace kinevox {

struct PieceUsage {
  std::int64_t pieces = 0;
  std::int64_t bytes = 0;
};

struct PieceCensus {
  PieceUsage kept;
  PieceUsage in_use;  // Those of `kept` that running jobs have.
  PieceUsage deleted;
};

// Thread-safe.
class PieceStore {
 public:
  static constexpr std::int64_t kUsualLimit = 5'000'000'000;

  // While this lives, every take of some lines is safe from eviction, also one that is yet to be made.
  class Hold {
   public:
    Hold(const PieceStore& store, std::span<const std::string> keys);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

    // The job's own, for anything that may go with it.
    const std::filesystem::path& folder() const { return folder_; }

   private:
    std::filesystem::path folder_;
    Descriptor keys_;
  };

  // The data folder's, with the limit in KINEVOX_PIECES_LIMIT. Neither constructor touches the disk.
  PieceStore();
  PieceStore(std::filesystem::path folder, std::int64_t limit) : folder_(std::move(folder)), limit_(limit) {}

  const std::filesystem::path& folder() const { return folder_; }
  std::int64_t limit() const { return limit_; }

  // Nothing if it is absent or damaged. Finding a piece counts as using it.
  std::optional<StoredPiece> find(const std::string& key, int take) const;

  // `say` writes the audio. If another job has stored the same piece meanwhile, that one stays and is given.
  StoredPiece add(const std::string& key, int take, const std::function<SpeechResult(int output)>& say) const;

  // Keeps a piece's new check.
  void update(const StoredPiece& piece) const;

  // Deletes the pieces that were used longest ago, until the rest fit in `bytes` or are all in use.
  PieceCensus trim(std::int64_t bytes) const;

  PieceCensus census() const;

 private:
  std::filesystem::path file_of(const std::string& key, int take) const;
  Descriptor lock() const;

  std::filesystem::path folder_;
  std::int64_t limit_;
  mutable std::atomic<std::int64_t> added_ = 0;  // Bytes, since add() last trimmed.
};

}  // namespace kinevox
