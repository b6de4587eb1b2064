// How far a clip has come, and how long the rest may take.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/stopwatch.h"
#include "request/video.h"

namespace kinevox {

// As it is spelled in VideoPhase.
std::string_view to_string(VideoPhase phase);

// Whether its `total` counts the sampler's steps.
bool is_stage(VideoPhase phase);

// What decides the share of each phase in a job's time.
struct VideoWork {
  std::vector<int> parts;  // The frames of each window.
  int passes = 8;          // Of the transformer, in the first stage or the only one.
  bool one_stage = false;
  bool reads_source = false;
  int written_frames = 0;  // In the phase of writing, which follows the last part.
};

// Fills in the part and the fraction of the whole job, by the phases' usual shares of the time.
class VideoMeter {
 public:
  explicit VideoMeter(VideoWork work);

  void begin_part(int part) { part_ = part; }

  // A share of 1 comes back as so many of 100, since a job shows only whole steps.
  VideoProgress measure(VideoPhase phase, double done, int total);

 private:
  double cost(VideoPhase phase, int part) const;
  double cost_before(VideoPhase phase, int part) const;

  VideoWork work_;
  double whole_ = 0;
  int part_ = 0;
  double reached_ = 0;
};

class VideoForecast {
 public:
  // Seconds to the end of the job, from the first stage on; before that, and in its last phases, to the end of the
  // phase. It must hear of every progress, and says nothing until it has seen enough.
  std::optional<double> seconds_left(const VideoProgress& progress) { return seconds_left(progress, clock_.seconds()); }

  // The same, at `now` on any clock.
  std::optional<double> seconds_left(const VideoProgress& progress, double now);

 private:
  Stopwatch clock_;
  std::optional<VideoProgress> phase_start_;
  double phase_started_ = 0;
  std::optional<double> whole_seconds_;  // At the pace of the latest stage.
};

}  // namespace kinevox
