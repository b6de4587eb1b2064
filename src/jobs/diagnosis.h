// What will run on a machine, and what its user should do next. Pure: the facts come in as arguments.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hub/hub.h"
#include "jobs/machine.h"
#include "request/messages.h"

namespace kinevox {

struct MachineFacts {
  std::optional<WorkerSurvey> worker;  // Nothing if it would not run.
  std::string worker_failure;          // Then the cause and the remedy.
  Memory memory;
  std::int64_t free_disk_bytes = 0;  // For the model cache.
  std::vector<ListedModel> models;
};

struct ModelOutlook {
  ListedModel model;
  std::optional<Device> device;   // Where it will run. Nothing if it will not.
  std::int64_t memory_bytes = 0;  // An estimate, for that device or else the CPU. 0 for video that will not run.
  std::string obstacle;           // Why not, in a few words.
};

struct Diagnosis {
  std::string default_model;  // What a request with no options gets.
  bool can_speak = false;     // Whether that one will run.
  std::vector<ModelOutlook> models;
  std::vector<std::string> advice;  // Whole sentences, the most pressing first.
};

Diagnosis diagnose(const MachineFacts& facts);

}  // namespace kinevox
