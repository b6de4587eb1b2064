#include "jobs/worker_status.h"

namespace kinevox {

std::string_view to_string(WorkerState state) {
  return state == WorkerState::cold ? "cold" : state == WorkerState::warming ? "warming" : "warm";
}

}  // namespace kinevox
