#include "pipelines/speech_output.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/error.h"

namespace kinevox {

void SpeechOutput::write(std::span<const float> samples) {
  if (!std::ranges::all_of(samples, [](float x) { return std::isfinite(x); })) {
    throw Error({.code = ErrorCode::generation_failed,
                 .cause = "The model made samples that are not finite numbers.",
                 .remedy = "Its weights may be damaged: download or convert them again."});
  }
  if (!samples.empty()) sink_.samples(samples);
  written_ += std::ssize(samples);
}

void SpeechOutput::pause(Boundary after) {
  if (written_ == 0 || after < Boundary::clause) return;
  const double seconds = after == Boundary::clause     ? pauses_.clause
                         : after == Boundary::sentence ? pauses_.sentence
                                                       : pauses_.paragraph;
  write(std::vector<float>(std::clamp<std::int64_t>(room(), 0, std::llround(seconds * sample_rate_))));
}

void SpeechOutput::report(double share, double held) {
  progress_ = {.fraction = std::clamp(std::lerp(piece_.first, piece_.second, share), progress_.fraction, 1.0),
               .duration = std::max(progress_.duration, duration() + held)};
  sink_.events.progress(progress_);
}

}  // namespace kinevox
