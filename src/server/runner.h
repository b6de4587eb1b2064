// Does the queue's jobs: speech, video and pull.
#pragma once

#include "server/services.h"

namespace kinevox {

class Runner final : public JobRunner {
 public:
  // It never uses `services.queue`, which need not be constructed yet.
  explicit Runner(const Services& services) : services_(services) {}

  std::string run(const Job& job, int output, std::stop_token stop, const JobEvents& events) override;

 private:
  const Services& services_;
};

}  // namespace kinevox
