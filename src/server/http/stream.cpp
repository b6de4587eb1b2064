#include "server/http/stream.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "server/http/connection.h"
#include "server/http/reply.h"
#include "server/http/syntax.h"

namespace kinevox::http {
namespace {

bool fits_a_line(unsigned char c) { return c >= ' '; }

std::string encode(const Event& event) {
  std::string text;
  if (!event.name.empty()) text += "event: " + percent_encode(event.name, fits_a_line) + "\n";
  if (!event.id.empty()) text += "id: " + percent_encode(event.id, fits_a_line) + "\n";
  for (std::string_view rest = event.data;;) {
    const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
    text.append("data: ").append(rest.substr(0, end)).append("\n");
    if (end == rest.size()) return text + "\n";
    rest.remove_prefix(end + (rest.substr(end).starts_with("\r\n") ? 2 : 1));
  }
}

}  // namespace

Stream::Stream(Reply& reply, int status, Fields headers)
    : reply_(reply), status_(status), headers_(std::move(headers)) {}

void Stream::add_header(std::string name, std::string value) {
  if (reply_.status() != 0) throw std::logic_error("The header " + name + " came after the head was sent.");
  headers_.push_back({std::move(name), std::move(value)});
}

void Stream::write(std::string_view bytes) {
  if (reply_.stop().stop_requested()) throw connection_lost();
  if (reply_.status() == 0) reply_.begin(status_, headers_, std::nullopt);
  reply_.write(bytes);
}

EventStream::EventStream(Reply& reply, Fields headers, double keep_alive_seconds)
    : interval_(keep_alive_seconds), stream_(reply, 200, std::move(headers)) {}

void EventStream::add_header(std::string name, std::string value) {
  const std::lock_guard lock(mutex_);
  stream_.add_header(std::move(name), std::move(value));
}

void EventStream::open() { write(""); }

void EventStream::send(const Event& event) { write(encode(event)); }

void EventStream::write(std::string_view text) {
  const std::lock_guard lock(mutex_);
  stream_.write(text);
  last_write_ = Clock::now();
  if (!keeper_.joinable()) keeper_ = std::jthread([this](const std::stop_token& stop) { keep_alive(stop); });
}

void EventStream::keep_alive(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  try {
    while (true) {
      const Clock::time_point written = last_write_;
      timer_.wait_until(lock, stop, written + std::chrono::ceil<Clock::duration>(interval_), [] { return false; });
      if (stop.stop_requested()) return;
      if (last_write_ != written) continue;
      stream_.write(": keep-alive\n\n");
      last_write_ = Clock::now();
    }
  } catch (const std::exception&) {
    return;  // The client has gone, which the route learns from its stop token.
  }
}

}  // namespace kinevox::http
