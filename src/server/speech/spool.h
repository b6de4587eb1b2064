// Audio between a worker, which must never wait, and a client, which may read as slowly as it plays.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "server/http/form.h"

namespace kinevox::speech {

struct SpoolLimits {
  std::size_t memory_bytes = std::size_t{1} << 20;
  std::int64_t file_bytes = std::int64_t{2} << 30;  // Twelve hours of 24 kHz PCM.
};

// For one thread that puts and one that takes. What memory cannot hold goes to a file with no name, which is dropped
// whenever the taker has caught up.
class Spool {
 public:
  static constexpr std::size_t kMostTaken = std::size_t{64} << 10;

  explicit Spool(std::filesystem::path folder, SpoolLimits limits = {}) : folder_(std::move(folder)), limits_(limits) {}

  // Never waits for the taker. Throws `too_large` past the limits.
  void put(std::string_view bytes);

  void end(std::exception_ptr failure = nullptr);

  // Waits for the next bytes. After the last it gives none, or throws the failure. Throws `cancelled` on a stop.
  std::string take(const std::stop_token& stop);

 private:
  std::string take_from_file();

  const std::filesystem::path folder_;
  const SpoolLimits limits_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::string memory_;  // Older than the file's bytes.
  std::optional<http::SpooledFile> file_;
  Descriptor reader_;
  std::int64_t read_ = 0;  // Of the file.
  bool ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace kinevox::speech
