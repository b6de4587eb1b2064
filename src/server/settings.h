// All that `kinevox serve` or `kinevox node` can be told.
#pragma once

#include <filesystem>
#include <optional>

#include "hub/settings.h"
#include "jobs/queue.h"
#include "jobs/runtime.h"
#include "server/cluster/settings.h"
#include "server/desktop/launch.h"
#include "server/http/settings.h"
#include "server/speech/settings.h"

namespace kinevox {

struct ServerSettings {
  std::filesystem::path home;  // For the queue, the uploads and the profiles.
  http::Settings http;
  QueueSettings queue;
  RuntimeSettings runtime;
  HubSettings hub;
  ModelPolicy models{.trusted = false};
  speech::Settings speech;
  Preference preference;
  cluster::Settings cluster;
  std::optional<desktop::Launch> desktop;  // Only with --ltx-desktop.
};

}  // namespace kinevox
