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

void SpeechOutput::write_silence(std::size_t count) { write(std::vector<float>(count)); }

void SpeechOutput::report(double fraction, double held) {
  progress_ = {.fraction = std::clamp(fraction, progress_.fraction, 1.0),
               .duration = std::max(progress_.duration, duration() + held)};
  sink_.events.progress(progress_);
}

}  // namespace kinevox
