// Watching and cancelling the generation.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "server/desktop/backend.h"

namespace kinevox::desktop {
namespace {

using Status = Generation::Status;

// Ours, and those for which the client has a label. It shows "Generating..." for any other. Its `inference` is not
// among them, since there it puts a timer in the place of our figure.
constexpr auto kPhases = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"", "queued"},
    {"preparing", "validating_request"},
    {"warming", "loading_model"},
    {"loading", "loading_model"},
    {"encoding_prompt", "encoding_text"},
    {"decoding_sound", "decoding"},
    {"decoding_frames", "decoding"},
    {"writing", "decoding"},
    {"downloading", "downloading_output"},
});

std::string waiting_phase(const Services& services) {
  constexpr const char* kWaiting = "waiting_for_local_accelerator";
  for (const LeaseStatus& lease : services.runtime.leases().status()) {
    if (lease.state != LeaseState::waiting || !lease.owner || lease.owner->product.empty()) continue;
    return fmt::format("{}:{}:pid={}:{:.1f}s", kWaiting, lease.owner->product, lease.owner->pid, lease.waited_seconds);
  }
  return kWaiting;
}

std::string phase_of(const Generation& generation, const Services& services) {
  const std::string& ours = generation.progress.phase;
  if (ours == "waiting_for_lease") return waiting_phase(services);
  const auto* known = std::ranges::find(kPhases, ours, [](const auto& pair) { return pair.first; });
  std::string phase = known != kPhases.end() ? std::string(known->second) : ours;
  // Of images it does show our figure in that phase, with the image's number.
  return generation.images && phase != "loading_model" ? "inference" : phase;
}

void add_work(Json& shown, const Generation& generation, const Services& services) {
  const JobProgress& now = generation.progress;
  const double parts = std::max<double>(1, std::ssize(generation.jobs));
  const double done = (generation.finished + now.fraction.value_or(0)) / parts;
  shown["phase"] = phase_of(generation, services);
  shown["progress"] = std::min(99, static_cast<int>(100 * done));
  shown["currentStep"] = generation.images ? generation.finished : now.step;
  shown["totalSteps"] = generation.images ? std::ssize(generation.jobs) : now.steps;
  if (generation.cloud) shown["currentStep"] = shown["totalSteps"] = nullptr;
}

Json show_generation(const Backend& backend) {
  const Generation generation = backend.slot.current();
  const bool running = generation.status == Status::running;
  Json shown = {{"status", to_string(generation.status)},
                {"phase", generation.status == Status::idle ? "" : to_string(generation.status)},
                {"progress", 0},
                {"currentStep", 0},
                {"totalSteps", 0},
                {"result", nullptr},
                {"id", generation.id.empty() ? Json() : Json(generation.id)},
                {"cancellable", running && !generation.cloud}};
  if (generation.status == Status::complete && !generation.results.empty()) {
    shown["progress"] = 100;
    shown["result"] = generation.images ? Json(generation.results) : Json(generation.results.front());
  } else if (running && (generation.cancelling || generation.id.empty())) {
    shown["phase"] = generation.cancelling ? "cancelled" : "starting";
  } else if (running) {
    add_work(shown, generation, backend.services);
  }
  return shown;
}

Json cancel(const Backend& backend) {
  const std::optional<Generation> generation = backend.slot.cancel();
  if (!generation) return {{"status", "no_active_generation"}};
  return {{"status", "cancelling"}, {"id", generation->id.empty() ? "pending" : generation->id}};
}

}  // namespace

void add_progress_routes(http::Routes& routes, const Backend& backend) {
  serve(routes, operation("GET", "/api/generation/progress"),
        [&](const http::Request&) { return show_generation(backend); });
  serve(routes, operation("POST", "/api/generate/cancel"), [&](const http::Request&) { return cancel(backend); });
}

}  // namespace kinevox::desktop
