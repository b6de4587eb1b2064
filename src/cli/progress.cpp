#include "cli/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <deque>
#include <memory>

#include "base/stopwatch.h"
#include "cli/console.h"
#include "hub/wording.h"

namespace kinevox {
namespace {

std::string format_duration(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::ceil(seconds));
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

int terminal_columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

class DownloadDisplay {
 public:
  ~DownloadDisplay() {
    if (terminal_ && !samples_.empty()) std::fputs("\n", stderr);
  }

  void update(const DownloadProgress& progress) {
    const double now = clock_.seconds();
    if (samples_.empty()) {
      started_ = now;
      print_note(fmt::format("Downloading {} ({}{}).", progress.name, format_bytes(progress.total),
                             progress.done > 0 ? fmt::format("; resuming at {}", format_bytes(progress.done)) : ""));
    } else if (progress.finished) {
      print_note(fmt::format("Downloaded {} in {}.", format_bytes(progress.received), format_duration(now - started_)));
      samples_.clear();
      return;
    } else if (const bool arrived = progress.done == progress.total && samples_.back().done != progress.total;
               now - samples_.back().time < (terminal_ ? kRedrawSeconds : kLineSeconds) && !(arrived && terminal_)) {
      return;
    }
    samples_.push_back({now, progress.received, progress.done});
    // The wait for the first byte says nothing of the rate.
    while (samples_.size() > 2 && (now - samples_.front().time > kRateSeconds || samples_.front().received == 0))
      samples_.pop_front();
    if (terminal_) {
      draw(progress);
    } else if (samples_.size() > 1) {
      print_note(figures(progress));
    }
  }

 private:
  static constexpr double kRedrawSeconds = 0.1;
  static constexpr double kLineSeconds = 5;
  static constexpr double kRateSeconds = 5;  // The rate is that of this much of the past.

  struct Sample {
    double time;
    std::int64_t received, done;
  };

  std::string figures(const DownloadProgress& progress) const {
    std::string amount = fmt::format("{:3}%  {} of {}", progress.done * 100 / progress.total,
                                     format_bytes(progress.done), format_bytes(progress.total));
    if (progress.done == progress.total) return amount + ", checking";
    const auto bytes = static_cast<double>(samples_.back().received - samples_.front().received);
    const double seconds = samples_.back().time - samples_.front().time;
    if (bytes == 0 || seconds < 0.5 || (terminal_ && samples_.size() < 3)) return amount;
    const double rate = bytes / seconds;
    return fmt::format("{}, {}/s, {} left", amount, format_bytes(static_cast<std::int64_t>(rate)),
                       format_duration(static_cast<double>(progress.total - progress.done) / rate));
  }

  // A line that wrapped could not be drawn over, so the bar shrinks first and then the figures are cut.
  void draw(const DownloadProgress& progress) const {
    constexpr int kFigureColumns = 58;
    const int columns = terminal_columns() - 1;
    std::string line;
    if (const int width = std::min(columns - kFigureColumns, 40); width >= 5) {
      const auto filled = static_cast<std::size_t>(progress.done * width / progress.total);
      line = fmt::format("[{:<{}}] ", std::string(filled, '='), width);
    }
    line += figures(progress);
    std::fputs(fmt::format("\r{:.{}}\033[K", line, columns).c_str(), stderr);
  }

  bool terminal_ = can_redraw();
  Stopwatch clock_;
  double started_ = 0;
  std::deque<Sample> samples_;  // Empty between downloads.
};

}  // namespace

HubEvents show_downloads(const HubSettings& settings) {
  HubEvents events{.notice = print_note};
  if (settings.progress_bars) {
    events.progress = [display = std::make_shared<DownloadDisplay>()](const DownloadProgress& progress) {
      display->update(progress);
    };
  }
  return events;
}

}  // namespace kinevox
