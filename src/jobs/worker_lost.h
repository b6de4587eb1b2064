#pragma once

#include "base/error.h"

namespace kinevox {

// The worker died or hung before it answered, so the request itself may be sound and worth another try.
class WorkerLost : public Error {
 public:
  using Error::Error;
};

}  // namespace kinevox
