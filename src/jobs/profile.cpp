#include "jobs/profile.h"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

namespace kinevox {
namespace {

using Json = nlohmann::json;

constexpr std::array<std::string_view, 5> kStatusNames = {"running", "succeeded", "failed", "cancelled", "interrupted"};
constexpr std::uintmax_t kLargestFile = 16 << 20;  // Ours stay under 2 MiB.
constexpr double kLatestTime = 253402300799;       // The end of the year 9999.
constexpr double kLargestFigure = 0x1p53;

std::string line_for(const char* event, const Profile& profile, double time, bool with_identity) {
  Json record = {{"event", event},
                 {"timestamp_unix_seconds", time},
                 {"phase", profile.phase},
                 {"lease_waited_seconds", profile.lease_waited_seconds}};
  if (!profile.lease_waited_for.empty()) record["lease_waited_for"] = profile.lease_waited_for;
  for (const auto& [key, member] : kMemoryKeys) {
    if (const auto bytes = profile.memory.*member) record[key] = *bytes;
  }
  if (with_identity) {
    Json& metadata = record["metadata"] = {{"runtime_family", "kinevox"}, {"id", profile.id}, {"kind", profile.kind}};
    for (const auto& [key, member] : kIdentityKeys) metadata[key] = profile.identity.*member;
  }
  if (profile.status != RunStatus::running) record["status"] = to_string(profile.status);
  if (profile.error) record["error"] = to_string(*profile.error);
  return record.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

std::optional<std::string> text_at(const Json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end() || !found->is_string()) return std::nullopt;
  return found->get<std::string>();
}

std::optional<double> number_at(const Json& object, const char* key, double most) {
  const auto found = object.find(key);
  if (found == object.end() || !found->is_number()) return std::nullopt;
  const double number = found->get<double>();
  return number >= 0 && number <= most ? std::optional(number) : std::nullopt;
}

void read_identity(const Json& metadata, Profile& profile) {
  profile.id = text_at(metadata, "id").value_or(profile.id);
  profile.kind = text_at(metadata, "kind").value_or(profile.kind);
  for (const auto& [key, member] : kIdentityKeys) {
    if (auto text = text_at(metadata, key)) profile.identity.*member = std::move(*text);
  }
}

void read_memory(const Json& record, RunMemory& memory) {
  for (const auto& [key, member] : kMemoryKeys) {
    const auto number = number_at(record, key, kLargestFigure);
    if (!number) continue;
    const auto bytes = static_cast<std::int64_t>(*number);
    const bool is_peak = std::string_view(key).ends_with("_peak_bytes");
    memory.*member = is_peak ? std::max(bytes, (memory.*member).value_or(0)) : bytes;
  }
}

void read_record(const Json& record, std::string_view event, Profile& profile) {
  if (const auto time = number_at(record, "timestamp_unix_seconds", kLatestTime)) {
    if (profile.started_at == 0) profile.started_at = *time;
    profile.updated_at = *time;
  }
  profile.phase = text_at(record, "phase").value_or(profile.phase);
  profile.lease_waited_seconds =
      number_at(record, "lease_waited_seconds", kLatestTime).value_or(profile.lease_waited_seconds);
  profile.lease_waited_for = text_at(record, "lease_waited_for").value_or(profile.lease_waited_for);
  read_memory(record, profile.memory);
  if (const auto metadata = record.find("metadata"); metadata != record.end()) read_identity(*metadata, profile);
  if (event == "run_end") profile.status = RunStatus::succeeded;
  if (event == "run_error") {
    profile.status = text_at(record, "status") == "cancelled" ? RunStatus::cancelled : RunStatus::failed;
    if (profile.status == RunStatus::failed) profile.error = parse_error_code(text_at(record, "error").value_or(""));
  }
}

}  // namespace

std::string_view to_string(RunStatus status) { return kStatusNames.at(static_cast<std::size_t>(status)); }

std::string profile_records(const std::optional<Profile>& before, const Profile& now) {
  std::string lines;
  if (!before) {
    const Profile start{.id = now.id, .kind = now.kind, .identity = now.identity, .phase = "starting"};
    lines = line_for("run_start", start, now.started_at, /*with_identity=*/true);
    if (now.status == RunStatus::running && now.phase == start.phase) return lines;
  }
  const char* event = now.status == RunStatus::succeeded                 ? "run_end"
                      : now.status != RunStatus::running                 ? "run_error"
                      : before.has_value() && before->phase == now.phase ? "sample"
                                                                         : "phase";
  return lines + line_for(event, now, now.updated_at, before && before->identity != now.identity);
}

std::optional<Profile> read_profile(const std::filesystem::path& file) {
  std::error_code failure;  // Also for a pipe, which would block the open.
  if (std::filesystem::file_size(file, failure) > kLargestFile || failure) return std::nullopt;
  std::optional<Profile> profile;
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    const Json record = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    const auto event = text_at(record, "event");
    if (!event) continue;
    if (!profile) profile = Profile{.status = RunStatus::interrupted};
    read_record(record, *event, *profile);
  }
  return profile;
}

}  // namespace kinevox
