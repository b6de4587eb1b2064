#include "jobs/lease_line.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <random>

namespace kinevox {

namespace fs = std::filesystem;

LeaseTicket::~LeaseTicket() {
  if (file_) ::unlink(path_.c_str());
}

void LeaseTicket::renew() {
  struct stat status {};
  if (file_ && ::fstat(file_.get(), &status) == 0 && status.st_nlink > 0) {
    ::futimens(file_.get(), nullptr);
    return;
  }
  ::mkdir(path_.parent_path().c_str(), 0700);
  // Between these two calls another process may take the ticket for a dead one's. The next renewal mends that.
  file_ = Descriptor(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  ::flock(file_.get(), LOCK_EX | LOCK_NB);
}

LeaseLine::LeaseLine(const fs::path& lock_file, double silence_seconds)
    : folder_(lock_file.string() + ".line"),
      suffix_(fmt::format("-{:08x}.ticket", std::random_device()())),
      silence_(silence_seconds) {}

fs::path LeaseLine::ticket_path(Arrival arrival) const {
  return folder_ / fmt::format("{}{}", arrival.time_since_epoch().count(), suffix_);
}

std::vector<Arrival> LeaseLine::others() const {
  std::vector<Arrival> arrivals;
  std::error_code failure;
  for (fs::directory_iterator entry(folder_, failure), end; entry != end; entry.increment(failure)) {
    const std::string name = entry->path().filename().string();
    if (!name.ends_with(".ticket") || name.ends_with(suffix_)) continue;
    Arrival::rep ticks = 0;
    if (std::from_chars(name.data(), name.data() + name.size(), ticks).ec != std::errc()) continue;
    if (is_live(entry->path())) arrivals.emplace_back(Arrival::duration(ticks));
  }
  std::ranges::sort(arrivals);
  return arrivals;
}

bool LeaseLine::is_live(const fs::path& ticket) const {
  const Descriptor file(::open(ticket.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return false;
  if (::flock(file.get(), LOCK_SH | LOCK_NB) == 0) {
    ::unlink(ticket.c_str());
    return false;
  }
  std::error_code gone;
  const fs::file_time_type touched = fs::last_write_time(ticket, gone);
  return !gone && std::chrono::abs(fs::file_time_type::clock::now() - touched) < silence_;
}

}  // namespace kinevox
