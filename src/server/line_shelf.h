// The lines of the server's jobs of speech: in memory while one runs, and then in a file that goes with the job.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "jobs/book/state.h"
#include "jobs/job_files.h"

namespace kinevox {

// Thread-safe.
class LineShelf {
 public:
  // Where one run of a job shows its lines. If it ends without keep(), they are kept as far as they got.
  class Place {
   public:
    Place(LineShelf& shelf, std::string id) : shelf_(shelf), id_(std::move(id)) {}
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place();

    void show(const BookState& state);
    void show(int index, const LineState& line);
    void keep(const BookState& state);

   private:
    LineShelf& shelf_;
    std::string id_;
    BookState* shown_ = nullptr;
    bool kept_ = false;
  };

  // `folder` is the queue's.
  explicit LineShelf(const std::filesystem::path& folder) : files_(folder) {}

  // Calls `look`, with no lines if the job has yet to read its text. A running job waits meanwhile.
  void view(const Job& job, const std::function<void(const BookState&)>& look) const;

 private:
  JobFiles files_;
  mutable std::mutex mutex_;
  std::map<std::string, BookState> running_;

  // The last that was read from its file, since a client asks for page after page.
  mutable std::pair<std::string, std::int64_t> loaded_job_;  // Its id and version.
  mutable std::shared_ptr<const BookState> loaded_;
};

}  // namespace kinevox
