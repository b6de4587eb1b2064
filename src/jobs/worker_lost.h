#pragma once

#include "base/error.h"

namespace kinevox {

struct ExitStatus;

// The worker died or hung before it answered, so the request itself may be sound and worth another try.
class WorkerLost : public Error {
 public:
  using Error::Error;
};

// Explains how a worker ended by itself.
WorkerLost death_of_worker(const ExitStatus& status);

}  // namespace kinevox
