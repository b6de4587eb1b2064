// The record of one run, as a file of JSON lines. docs/sharing.md has the format.
//
// It holds names, codes and figures, and has no place for a prompt or for an error's message, which may quote one.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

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

inline constexpr std::array kIdentityKeys = {std::pair{"runtime_version", &RuntimeIdentity::kinevox_version},
                                             std::pair{"engine", &RuntimeIdentity::engine},
                                             std::pair{"engine_version", &RuntimeIdentity::engine_version},
                                             std::pair{"device", &RuntimeIdentity::device},
                                             std::pair{"model", &RuntimeIdentity::model},
                                             std::pair{"quantization", &RuntimeIdentity::quantization},
                                             std::pair{"route_reason", &RuntimeIdentity::route_reason}};

// In bytes. A figure that was never measured is absent.
struct RunMemory {
  std::optional<std::int64_t> process_tree;
  std::optional<std::int64_t> process_tree_peak;
  std::optional<std::int64_t> system_total;
  std::optional<std::int64_t> system_available;
  std::optional<std::int64_t> engine_active;
  std::optional<std::int64_t> engine_cache;
  std::optional<std::int64_t> engine_peak;
  std::optional<std::int64_t> driver;
  std::optional<std::int64_t> recommended;
  std::optional<std::int64_t> footprint;
  std::optional<std::int64_t> footprint_peak;

  bool operator==(const RunMemory&) const = default;
};

inline constexpr std::array kMemoryKeys = {std::pair{"process_tree_bytes", &RunMemory::process_tree},
                                           std::pair{"process_tree_peak_bytes", &RunMemory::process_tree_peak},
                                           std::pair{"system_total_bytes", &RunMemory::system_total},
                                           std::pair{"system_available_bytes", &RunMemory::system_available},
                                           std::pair{"engine_active_bytes", &RunMemory::engine_active},
                                           std::pair{"engine_cache_bytes", &RunMemory::engine_cache},
                                           std::pair{"engine_peak_bytes", &RunMemory::engine_peak},
                                           std::pair{"driver_bytes", &RunMemory::driver},
                                           std::pair{"recommended_bytes", &RunMemory::recommended},
                                           std::pair{"footprint_bytes", &RunMemory::footprint},
                                           std::pair{"footprint_peak_bytes", &RunMemory::footprint_peak}};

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

// The lines that take a profile's file from `before` to `now`. An empty file has no `before`.
std::string profile_records(const std::optional<Profile>& before, const Profile& now);

// Skips what is torn or out of range. Nothing if the file cannot be read or holds no run.
std::optional<Profile> read_profile(const std::filesystem::path& file);

}  // namespace kinevox
