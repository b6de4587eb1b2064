// What a caller gives to, and hears from, any request that runs in a worker.
#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>

#include "jobs/lease.h"
#include "request/messages.h"
#include "request/route.h"

namespace kinevox {

struct RunEvents {
  std::function<void(const std::string&)> notice = [](const std::string&) {};    // On the choice of a model.
  std::function<void(const Route&)> routed = [](const Route&) {};                // Before any wait.
  std::function<void(const LeaseWait&)> waiting = [](const LeaseWait&) {};       // Again and again, while it lasts.
  std::function<void(const std::string&)> loading = [](const std::string&) {};   // With the model's name.
  std::function<void(const WorkerMemory&)> memory = [](const WorkerMemory&) {};  // A few times a second.
};

struct Run {
  std::string id;        // The job's, for the lease and the logs.
  std::stop_token stop;  // Ends the run with a `cancelled` Error, in any phase.
  RunEvents events;      // All on the caller's thread.

  // Of a job in the queue: a folder, yet to be made, that outlasts a restart and goes when the job has ended.
  std::filesystem::path kept_folder;
  bool queued = false;  // It is a job's, so a free device is worth the loading of its model.
};

}  // namespace kinevox
