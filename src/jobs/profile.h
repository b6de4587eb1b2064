// The record of one run, as a file of JSON lines. docs/sharing.md has the format.
//
// It holds names, codes and figures, and has no place for a prompt or for an error's message, which may quote one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"

namespace kinevox {

// A part that is not known is empty.
struct RuntimeIdentity {
  std::string kinevox_version;
  std::string engine;
  std::string engine_version;
  std::string device;
  std::string model;
  std::string quantization;
  std::string route_reason;

  bool operator==(const RuntimeIdentity&) const = default;
};

// In bytes. A figure that was never measured is absent.
struct RunMemory {
  std::optional<std::int64_t> process_tree;
  std::optional<std::int64_t> process_tree_peak;
  std::optional<std::int64_t> system_total;
  std::optional<std::int64_t> system_available;
  std::optional<std::int64_t> engine_active;
  std::optional<std::int64_t> engine_cache;
  std::optional<std::int64_t> engine_peak;

  bool operator==(const RunMemory&) const = default;
};

// `interrupted` is a profile with no end: its process was killed, or its disk was full.
enum class RunStatus { running, succeeded, failed, cancelled, interrupted };

std::string_view to_string(RunStatus status);

struct Profile {
  std::string id;
  std::string kind;
  RuntimeIdentity identity;
  RunStatus status = RunStatus::running;
  std::optional<ErrorCode> error;  // If it failed.
  std::string phase;
  double started_at = 0;  // In seconds since 1970.
  double updated_at = 0;
  RunMemory memory;
  double lease_waited_seconds = 0;
  std::string lease_waited_for;  // The product that held the lease, if it said.

  bool operator==(const Profile&) const = default;
};

// The line that takes a profile from `before` to `now`, with its newline. The first has no `before`.
std::string profile_record(const std::optional<Profile>& before, const Profile& now);

// Skips what is torn or out of range. Nothing if the file cannot be read or holds no run.
std::optional<Profile> read_profile(const std::filesystem::path& file);

}  // namespace kinevox
