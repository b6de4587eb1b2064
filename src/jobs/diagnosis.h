// What will run on a machine, and what its user should do next. Pure: the facts come in as arguments.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hub/hub.h"
#include "jobs/machine.h"
#include "request/messages.h"

namespace kinevox {

struct EngineFacts {
  std::optional<WorkerSurvey> survey;  // Nothing if its worker would not run.
  std::string failure;                 // Then the cause and the remedy.
};

struct MachineFacts {
  EngineFacts torch;
  EngineFacts mlx;
  Hardware hardware;
  std::int64_t available_bytes = 0;  // Of the host's memory.
  std::int64_t free_disk_bytes = 0;  // For the model cache.
  std::vector<ListedModel> models;
  std::map<std::string, VideoQuantization> video_quantization;  // By name.
  Preference preference;

  const EngineFacts& engine(std::string_view name) const { return name == kMlx ? mlx : torch; }
};

struct ModelOutlook {
  ListedModel model;
  std::optional<Route> route;     // What it is given to. Nothing if the router refuses it.
  std::int64_t memory_bytes = 0;  // An estimate, for that device or else the CPU. 0 for video that will not run.
  std::string obstacle;           // Why it will not run, in a few words. Empty if it will.

  std::optional<Device> device() const {
    return route && obstacle.empty() ? std::optional(route->device) : std::nullopt;
  }
};

struct Diagnosis {
  std::string default_model;  // What a request with no options gets.
  bool can_speak = false;     // Whether that one will run.
  std::vector<ModelOutlook> models;
  std::vector<std::string> advice;  // Whole sentences, the most pressing first.
};

Diagnosis diagnose(const MachineFacts& facts);

}  // namespace kinevox
