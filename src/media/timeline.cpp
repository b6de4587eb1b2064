#include "media/timeline.h"

#include <algorithm>
#include <cmath>

extern "C" {
#include <libavutil/rational.h>
}

namespace kinevox {
namespace {

constexpr double kLowestRate = 1;
constexpr double kHighestRate = 60;
constexpr double kLowestMeanRate = 12;  // Below it a clip is mostly held frames, as a screen recorder leaves them.
constexpr double kCodecSlack = 0.1;     // Sound that overhangs the picture by less is its codec's priming or padding.

Fraction fraction_near(double value) {
  const AVRational fraction = av_d2q(value, 1'000'000);
  return {fraction.num, fraction.den};
}

bool keeps_rate(const FileTimes& file, Fraction rate) {
  if (rate.numerator <= 0 || rate.denominator <= 0 || rate.value() < kLowestRate || rate.value() > 1000) return false;
  // Times that went through Matroska stay rounded to milliseconds in any later container.
  const double tolerance = std::min(std::max(file.tick, 1e-3) * 1.01, 0.3 / rate.value());
  for (std::size_t i = 0; i < file.frames.size(); ++i) {
    if (std::abs(file.frames[i] - file.frames[0] - i / rate.value()) > tolerance) return false;
  }
  return true;
}

std::optional<Fraction> constant_rate(const FileTimes& file) {
  std::vector<Fraction> rates = file.stated_rates;
  if (file.frames.size() > 1) {
    const double mean = (file.frames.size() - 1) / (file.frames.back() - file.frames.front());
    rates.push_back(fraction_near(std::round(mean)));
    rates.push_back(fraction_near(std::round(mean * 1.001) / 1.001));
    rates.push_back(fraction_near(mean));
  } else {
    rates = {fraction_near(1 / (file.end - file.frames.front()))};
  }
  const auto rate = std::ranges::find_if(rates, [&](Fraction candidate) { return keeps_rate(file, candidate); });
  return rate != rates.end() ? std::optional(*rate) : std::nullopt;
}

double overhang(double seconds) { return seconds > kCodecSlack ? seconds : 0; }
double sound_before(const FileTimes& file) {
  return file.sound ? overhang(file.frames.front() - file.sound->start) : 0;
}
double sound_after(const FileTimes& file) { return file.sound ? overhang(file.sound->end - file.end) : 0; }

}  // namespace

double FileTimes::duration() const { return sound_before(*this) + end - frames.front() + sound_after(*this); }

Timeline::Timeline(const FileTimes& file) {
  if (const std::optional<Fraction> rate = constant_rate(file)) {
    even = true;
    own_rate = *rate;
    const auto frames_in = [&](double seconds) { return static_cast<int>(std::lround(seconds * rate->value())); };
    lead = frames_in(sound_before(file));
    origin = file.frames.front() - lead / rate->value();
    const int count = lead + std::max<int>(file.frames.size(), frames_in(file.duration() - sound_before(file)));
    for (int i = 0; i < count; ++i) times.push_back(i / rate->value());
    duration = count / rate->value();
    const int thinning = static_cast<int>(std::ceil(rate->value() / kHighestRate));
    const AVRational thinned = av_div_q({rate->numerator, rate->denominator}, {thinning, 1});
    fps = {thinned.num, thinned.den};
    return;
  }
  origin = file.frames.front() - sound_before(file);
  for (const double time : file.frames) times.push_back(times.empty() ? 0 : time - origin);
  duration = file.duration();
  const double mean = times.size() / duration;
  own_rate = fraction_near(mean);
  // A phone's 60 frames a second may be 60.02, which is no reason to halve them.
  const double wanted = mean < kLowestMeanRate ? kDefaultFps.value() : mean / std::ceil(mean / (kHighestRate + 1));
  const double count = std::max(1.0, std::min(std::round(duration * wanted), std::floor(duration * kHighestRate)));
  duration = std::max(duration, count / kHighestRate);
  fps = fraction_near(count / duration);
}

int Timeline::slots(Fraction rate) const {
  return std::max(1, static_cast<int>(std::ceil(duration * rate.value() - 0.01)));
}

int Timeline::frames_before(std::int64_t slot, Fraction rate) const {
  if (slot >= slots(rate)) return static_cast<int>(times.size());
  // Not quite the middle of the slot before, where every other frame of twice the rate lies.
  return static_cast<int>(std::ranges::lower_bound(times, (slot - 0.55) / rate.value()) - times.begin());
}

int Timeline::frame_at(std::int64_t slot, Fraction rate) const {
  const auto after = std::ranges::lower_bound(times, (slot + 0.45) / rate.value());
  return std::max(0, static_cast<int>(after - times.begin()) - 1);
}

double Timeline::duration_of(int frame) const {
  return (frame + 1 < std::ssize(times) ? times[frame + 1] : duration) - times[frame];
}

}  // namespace kinevox
