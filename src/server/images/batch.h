// The jobs of one request for images. They are for a client that is waiting, so those that are unfinished when this
// goes are cancelled. The others stay, as any job does.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "jobs/queue.h"

namespace kinevox::images {

class Batch {
 public:
  explicit Batch(Queue& queue) : queue_(queue) {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch();

  void submit(const NewJob& job) { ids_.push_back(queue_.submit(job).job.id); }

  const std::vector<std::string>& ids() const { return ids_; }

  // The job, once it has succeeded. Throws its error if it does not, and `cancelled` on a stop.
  Job finish(const std::string& id, const std::stop_token& stop) const;

 private:
  Queue& queue_;
  std::vector<std::string> ids_;
};

}  // namespace kinevox::images
