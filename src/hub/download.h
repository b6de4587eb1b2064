#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hub/events.h"
#include "hub/remote.h"

namespace kinevox {

struct DownloadResult {
  std::int64_t received = 0;
  std::vector<std::string> repaired;
};

// Puts `files` into their snapshots, in order. What the cache holds already is kept if its hash is right. The free
// space is checked before the first byte, and each file's hash before it takes its name. `name` is for messages.
// If there are `terms` and anything is to be fetched, its size and they are given as notices first.
DownloadResult download(HttpClient& http, const HubEvents& events, const std::string& name,
                        const std::vector<RemoteFile>& files, const std::vector<std::string>& terms);

}  // namespace kinevox
