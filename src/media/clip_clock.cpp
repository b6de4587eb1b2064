#include "media/clip_clock.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "media/footage_index.h"

namespace kinevox {
namespace {

constexpr int kFineTicks = 90'000;  // A second.

}  // namespace

ClipClock::ClipClock(const VideoFormat& format, const std::vector<Footage>& sources) : format_(format) {
  const AVRational fps = {format.fps.numerator, format.fps.denominator};
  if (!sources.empty()) {
    const Timeline& first = sources.front().index().timeline;
    const AVRational ratio = av_div_q({first.own_rate.numerator, first.own_rate.denominator}, fps);
    ticks_per_slot_ = first.even && ratio.den == 1 ? ratio.num : 0;
  }
  time_base_ = even() ? av_inv_q(av_mul_q(fps, {ticks_per_slot_, 1})) : AVRational{1, kFineTicks};
  most_frames_ = std::int64_t{format.frames} * std::max(1, ticks_per_slot_);
  if (even()) return;
  for (const Footage& source : sources) most_frames_ += source.own_format().frames;
}

std::int64_t ClipClock::tick_of(int slot) const {
  return av_rescale_q(slot, {format_.fps.denominator, format_.fps.numerator}, time_base_);
}

std::vector<ClipClock::Showing> ClipClock::show_new() {
  std::vector<Showing> showings(std::max(1, ticks_per_slot_));
  for (int i = 0; i < std::ssize(showings); ++i) showings[i].tick = tick_of(slot_) + i;
  end_ = tick_of(++slot_);
  last_source_ = nullptr;
  return showings;
}

std::vector<ClipClock::Showing> ClipClock::show(const Footage& source, int slot, bool changes) {
  const Timeline& timeline = source.index().timeline;
  const std::int64_t start = tick_of(slot_);
  end_ = tick_of(++slot_);
  std::vector<Showing> showings;
  if (even()) {
    const Fraction rate = {time_base_.den, time_base_.num};
    const std::int64_t first = std::int64_t{slot} * ticks_per_slot_;
    // The last frames of a high rate may not fill their slot.
    if (slot_ == format_.frames) end_ = std::clamp(start + timeline.slots(rate) - first, start + 1, end_);
    for (int i = 0; start + i < end_; ++i) showings.push_back({start + i, timeline.frame_at(first + i, rate)});
    return showings;
  }
  const Fraction fps = format_.fps;
  for (int i = timeline.frames_before(slot, fps), end = timeline.frames_before(slot + 1, fps); i < end; ++i) {
    showings.push_back({std::llround((timeline.times[i] + (slot_ - 1 - slot) / fps.value()) * kFineTicks), i});
  }
  const int shown = timeline.frame_at(slot, fps);
  const bool begins = std::exchange(last_source_, &source.index()) != &source.index();
  if (showings.empty() && (begins || (changes && timeline.is_held(shown)))) {
    showings.push_back({start, shown});
  }
  if (begins) showings.front().tick = std::min(showings.front().tick, start);
  return showings;
}

}  // namespace kinevox
