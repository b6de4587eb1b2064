#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>

namespace kinevox {

// Over all the files that one model still lacks.
struct DownloadProgress {
  std::string name;
  std::int64_t total = 0;
  std::int64_t done = 0;      // Bytes on disk, with those of an earlier run.
  std::int64_t received = 0;  // Bytes that have crossed the network in this one.
  bool finished = false;      // Every file is checked and in place.
};

// What a caller hears while a model is fetched. An exception from either stops the download, which can be resumed.
struct HubEvents {
  std::function<void(const DownloadProgress&)> progress = [](const DownloadProgress&) {};
  std::function<void(const std::string&)> notice = [](const std::string&) {};  // Whole sentences.
  std::stop_token stop;  // Stops it too, with a `cancelled` Error, even while nothing arrives.
};

}  // namespace kinevox
