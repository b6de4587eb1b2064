#include "jobs/lease_file.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <csignal>
#include <limits>
#include <nlohmann/json.hpp>
#include <tuple>

#include "base/environment.h"
#include "base/error.h"
#include "base/platform.h"
#include "base/utc.h"
#include "hub/wording.h"
#include "jobs/host_name.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr const char* kProduct = "kinevox";
constexpr std::size_t kLongestRecord = 16 << 10;

Error unusable(std::string cause) {
  return Error({.code = ErrorCode::io,
                .cause = std::move(cause),
                .remedy = "Name a file that you can write on a local disk, with --lease-file."});
}

fs::path home_folder() {
  if (const auto home = environment_variable("HOME")) return *home;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer;
  ::getpwuid_r(::getuid(), &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) throw unusable("There is no home folder to keep the accelerator's lock in.");
  return entry.pw_dir;
}

double changed_at(const struct stat& status) {
  const timespec time = platform::modification_time(status);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

// A holder that writes no record, such as flock(1), leaves the last one in place.
bool is_left_over(const LeaseOwner& owner) {
  if (owner.product != kProduct || owner.host != host_name()) return false;
  return owner.pid == ::getpid() || (::kill(owner.pid, 0) != 0 && errno == ESRCH);
}

}  // namespace

fs::path default_lease_file(Device device, const std::string& uuid) {
  if (device == kMetal) return home_folder() / "Library/Application Support/LTX Shared/local-metal.lock";
  // Not XDG's variables: a service and a shell of one user often disagree on them.
  std::string name = uuid.empty() ? to_string(device) : uuid;
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return home_folder() / ".local/state/kinevox" / (name + ".lock");
}

LeaseOwner owner_for(const LeaseClaim& claim) {
  return {.product = kProduct,
          .pid = ::getpid(),
          .job_id = claim.job_id,
          .workload = claim.workload,
          .reason = claim.reason,
          .acquired_at_utc = format_utc(unix_seconds()),
          .host = host_name()};
}

std::optional<LeaseOwner> read_other_owner(const fs::path& file) {
  const Descriptor source(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string bytes(kLongestRecord, '\0');
  bytes.resize(std::max<ssize_t>(0, ::pread(source.get(), bytes.data(), bytes.size(), 0)));
  Json record = Json::parse(bytes, nullptr, /*allow_exceptions=*/false);
  if (!record.is_object()) return std::nullopt;
  const auto text = [&](const char* key) {
    return record[key].is_string() ? printable(record[key].get<std::string>()) : "";
  };
  const bool has_pid =
      record["pid"].is_number_unsigned() && record["pid"].get<double>() <= std::numeric_limits<int>::max();
  LeaseOwner owner{.product = text("product"),
                   .pid = has_pid ? record["pid"].get<int>() : 0,
                   .job_id = text("job_id"),
                   .workload = text("workload"),
                   .reason = text("reason"),
                   .acquired_at_utc = text("acquired_at_utc"),
                   .host = text("host")};
  if ((owner.product.empty() && owner.pid == 0) || is_left_over(owner)) return std::nullopt;
  return owner;
}

Descriptor open_lease_file(const fs::path& file) {
  std::error_code failure;
  fs::create_directories(file.parent_path(), failure);
  Descriptor opened(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0600));
  if (!opened) {
    if (failure) errno = failure.value();
    throw unusable(io_error("open the accelerator's lock", file.string()).details().cause);
  }
  struct stat status {};
  if (::fstat(opened.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    throw unusable("The accelerator's lock " + file.string() + " is not an ordinary file.");
  }
  return opened;
}

std::optional<LeaseLock> LeaseLock::try_take(const fs::path& file) {
  Descriptor opened = open_lease_file(file);
  if (::flock(opened.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) return std::nullopt;
    throw unusable(io_error("lock", file.string()).details().cause);
  }
  LeaseLock lock(std::move(opened));
  if (!lock.is_at(file)) return std::nullopt;
  return lock;
}

// Closing alone would leave it locked for as long as a child that is just starting shares the descriptor.
LeaseLock::~LeaseLock() {
  if (file_) ::flock(file_.get(), LOCK_UN);
}

bool LeaseLock::is_at(const fs::path& file) const {
  struct stat ours {};
  struct stat named {};
  return ::fstat(file_.get(), &ours) == 0 && ::stat(file.c_str(), &named) == 0 && ours.st_dev == named.st_dev &&
         ours.st_ino == named.st_ino;
}

// There is no fsync: readers share the page cache, and after a power cut nobody holds the lock. The file is cut after
// the write because ext4 flushes one that was cut to nothing. Either would cost more than all the rest of a claim.
void LeaseLock::sign(const LeaseOwner& owner) const {
  const Json record = {{"schema", "ltx.local-metal-lock.v1"},
                       {"product", owner.product},
                       {"pid", owner.pid},
                       {"ppid", ::getppid()},
                       {"job_id", owner.job_id},
                       {"workload", owner.workload},
                       {"reason", owner.reason},
                       {"acquired_at_utc", owner.acquired_at_utc},
                       {"host", owner.host}};
  const std::string bytes = record.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
  const ssize_t written = ::pwrite(file_.get(), bytes.data(), bytes.size(), 0);
  std::ignore = ::ftruncate(file_.get(), std::max<ssize_t>(0, written));
}

void LeaseLock::mark_use() const { ::futimens(file_.get(), nullptr); }

std::optional<double> LeaseLock::seconds_since_use() const {
  struct stat status {};
  if (::fstat(file_.get(), &status) != 0 || status.st_size == 0) return std::nullopt;
  const double seconds = unix_seconds() - changed_at(status);
  return seconds >= 0 ? std::optional(seconds) : std::nullopt;
}

}  // namespace kinevox
