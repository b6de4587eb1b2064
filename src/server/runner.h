// Does the queue's jobs, of every kind.
#pragma once

#include "server/line_shelf.h"
#include "server/services.h"

namespace kinevox {

// Where a server with these settings keeps its queue and its profiles.
std::filesystem::path server_folder(const ServerSettings& settings);

class Runner final : public JobRunner {
 public:
  // It never uses `services.queue`, which need not be constructed yet.
  Runner(const Services& services, LineShelf& shelf) : services_(services), shelf_(shelf) {}

  std::string run(const Job& job, int output, std::stop_token stop, const JobEvents& events) override;
  int width(const std::string& lane) const override;

 private:
  const Services& services_;
  LineShelf& shelf_;
};

}  // namespace kinevox
