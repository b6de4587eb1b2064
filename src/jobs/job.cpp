#include "jobs/job.h"

#include <algorithm>
#include <array>

namespace kinevox {
namespace {

constexpr std::array<std::string_view, 5> kStatusNames = {"queued", "running", "succeeded", "failed", "cancelled"};
static_assert(kStatusNames.size() == static_cast<std::size_t>(JobStatus::cancelled) + 1);

}  // namespace

std::string_view to_string(JobStatus status) { return kStatusNames.at(static_cast<std::size_t>(status)); }

std::optional<JobStatus> parse_job_status(std::string_view name) {
  for (std::size_t i = 0; i < kStatusNames.size(); ++i) {
    if (kStatusNames[i] == name) return static_cast<JobStatus>(i);
  }
  return std::nullopt;
}

std::string lane_of(const std::string& kind) {
  constexpr std::array kWithVideo = {"retake", "extend", "bridge", "talk", "image"};
  return std::ranges::count(kWithVideo, kind) > 0 ? "video" : kind;
}

}  // namespace kinevox
