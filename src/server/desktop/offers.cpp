// GET /api/generate/models-specs, from which the client builds its pickers.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "request/cloud.h"
#include "request/video_limits.h"
#include "server/desktop/clips.h"
#include "server/desktop/fit.h"

namespace kinevox::desktop {
namespace {

using Grid = CloudModel::Grid;

void add_lengths(Json& table, int resolution, int fps, const std::vector<int>& seconds) {
  if (!seconds.empty()) table[fmt::format("{}p", resolution)]["fps_to_durations"][std::to_string(fps)] = seconds;
}

// Of the lengths on offer, in frames. Memory only grows with the length, so a few plans find it.
int most_frames(const Fit& fit, Size size) {
  std::vector<int> lengths;
  for (const int fps : kCloudRates) {
    for (const int seconds : local_seconds(fps)) lengths.push_back(frames_of(seconds, fps));
  }
  std::ranges::sort(lengths);
  const auto fits = [&](int frames) {
    try {
      fit.plan(size, frames);
      return true;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::invalid_request) throw;
      return false;
    }
  };
  if (fits(lengths.back())) return lengths.back();
  const auto end = std::ranges::partition_point(lengths, fits);
  return end == lengths.begin() ? 0 : *std::prev(end);
}

// Null if nothing fits.
Json local_table(const std::function<int(Size)>& most_frames) {
  Json table;
  for (const auto& [resolution, size] : kResolutions) {
    const int most = most_frames(size);
    for (const int fps : kCloudRates) {
      std::vector<int> seconds;
      std::ranges::copy_if(local_seconds(fps), std::back_inserter(seconds),
                           [&](int each) { return frames_of(each, fps) <= most; });
      add_lengths(table, resolution, fps, seconds);
    }
  }
  return table;
}

// A server plans for all of a device's memory, so the answer for a model stays the same.
class LocalTables {
 public:
  // Where nothing can be made, everything is offered, so that the user can ask and be told why not.
  Json of(const Install& install, const Services& services) {
    const std::scoped_lock lock(mutex_);
    try {
      const Fit fit(install, services);
      Json& table = known_[fit.model().transformer / install.model];
      if (table.is_null()) table = local_table([&](Size size) { return most_frames(fit, size); });
      if (!table.is_null()) return table;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::internal) throw;
    }
    return local_table([](Size) { return kMostFrames; });
  }

 private:
  std::mutex mutex_;
  std::map<std::filesystem::path, Json> known_;
};

// Null for no grid.
Json cloud_table(Grid grid) {
  Json table;
  for (const int resolution : kCloudResolutions) {
    for (const int fps : kCloudRates) {
      const std::span<const int> seconds = cloud_seconds(grid, resolution, fps);
      add_lengths(table, resolution, fps, {seconds.begin(), seconds.end()});
    }
  }
  return table;
}

Json item(std::string_view pipeline, const std::string& name, const Json& clips, const Json& to_sound,
          const CloudModel& can, bool local) {
  const Json capabilities = {{"t2v", true},
                             {"i2v", true},
                             {"a2v", !to_sound.is_null()},
                             {"ic_lora", local},
                             {"retake", can.edits},
                             {"extend", can.edits},
                             {"user_loras", local},
                             {"camera_motion", can.camera_motion},
                             {"auto_duration", can.predicts_seconds}};
  return {{"pipeline", pipeline},
          {"spec",
           {{"display_name", name},
            {"supported_resolutions_durations", clips},
            {"a2v_supported_resolutions_durations", to_sound},
            {"capabilities", capabilities}}}};
}

Json offers(const Backend& backend, LocalTables& tables) {
  const Install install = active_install(backend, backend.choices());
  const Json table = tables.of(install, backend.services);
  const CloudModel can{
      .edits = true, .camera_motion = true, .predicts_seconds = install.version->version == LtxVersion::v2_5};
  Json all = {{"local_models", Json::array({item(kPipelines.front(), fmt::format("LTX {} Fast", install.version->label),
                                                 table, table, can, /*local=*/true)})}};
  for (const std::string_view pipeline : kPipelines) {
    const CloudModel& model = cloud_model(pipeline);
    const std::string name = fmt::format("LTX-{} {} (API)", pipeline.ends_with("2.5") ? "2.5" : "2.3",
                                         pipeline.starts_with("pro") ? "Pro" : "Fast");
    all["api_models"].push_back(
        item(pipeline, name, cloud_table(model.clips), cloud_table(model.to_sound), model, /*local=*/false));
  }
  return all;
}

}  // namespace

void add_offer_routes(http::Routes& routes, const Backend& backend) {
  serve(routes, operation("GET", "/api/generate/models-specs"),
        [&, tables = std::make_shared<LocalTables>()](const http::Request&) { return offers(backend, *tables); });
}

}  // namespace kinevox::desktop
