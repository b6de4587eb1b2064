// How far a clip has come, and how long the rest may take.
#pragma once

#include <optional>
#include <string_view>

#include "base/stopwatch.h"
#include "request/video.h"

namespace kinevox {

// As it is spelled in VideoPhase.
std::string_view to_string(VideoPhase phase);

// Of the whole job, from 0 to 1, by the phases' usual shares of the time. It never falls as a job goes on.
double overall_fraction(const VideoProgress& progress);

class VideoForecast {
 public:
  // Seconds to the end of the phase; or, in either stage, of both. It must hear of every progress, and says nothing
  // until it has seen enough of a phase.
  std::optional<double> seconds_left(const VideoProgress& progress);

 private:
  std::optional<VideoProgress> phase_start_;
  Stopwatch in_phase_;
};

}  // namespace kinevox
