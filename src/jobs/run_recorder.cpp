#include "jobs/run_recorder.h"

#include <algorithm>

#include "base/memory.h"
#include "base/utc.h"
#include "jobs/process_tree.h"

namespace kinevox {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kSamplePeriod{500};
constexpr std::chrono::seconds kLongestFlush{1};
constexpr std::size_t kLongestBacklog = 4096;  // Past this the disk has stalled, and records are dropped.
constexpr int kMostChanges = 1000;             // Of a run. Later ones wait for a sample.

struct HostMemory {
  ProcessTree tree = measure_process_tree();
  Memory system = measure_memory();

  void note_in(RunMemory& memory) const {
    memory.process_tree = tree.resident_bytes;
    memory.process_tree_peak = std::max(memory.process_tree_peak.value_or(0), tree.resident_bytes);
    memory.system_total = system.total_bytes;
    memory.system_available = system.available_bytes;
  }
};

// Ever rarer, so that a run of a whole day has fewer than 800 samples.
double seconds_between_records(double age) { return std::max(1.0, age / 100); }

}  // namespace

RunRecorder::RunRecorder(std::filesystem::path folder, int profiles_kept)
    : folder_(std::move(folder)),
      profiles_kept_(profiles_kept),
      last_(read_last_profile(folder_)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

std::uint64_t RunRecorder::begin(Profile profile) {
  profile.started_at = profile.updated_at = unix_seconds();
  auto file = std::make_shared<ProfileFile>(folder_, profile);
  const std::lock_guard lock(mutex_);
  if (live_.empty()) next_sample_ = Clock::now() + kSamplePeriod;
  live_.emplace(++next_key_, Live{.profile = std::move(profile), .file = std::move(file)});
  has_work_.notify_one();
  return next_key_;
}

void RunRecorder::update(std::uint64_t key, const std::function<void(Profile&)>& change) {
  const std::lock_guard lock(mutex_);
  const auto found = live_.find(key);
  if (found == live_.end() || found->second.profile.status != RunStatus::running) return;
  Live& run = found->second;
  const Profile before = run.profile;
  change(run.profile);
  run.profile.updated_at = unix_seconds();
  const bool is_news = run.profile.phase != before.phase || run.profile.identity != before.identity;
  if (is_news && ++run.changes <= kMostChanges) record(run);
}

Profile RunRecorder::end(std::uint64_t key) {
  const HostMemory host;
  std::unique_lock lock(mutex_);
  Live run = std::move(live_.extract(key).mapped());
  if (run.profile.status == RunStatus::running) {
    run.profile.status = RunStatus::failed;
    run.profile.error = ErrorCode::internal;
  }
  host.note_in(run.profile.memory);
  run.profile.updated_at = unix_seconds();
  record(run, /*is_final=*/true);
  last_ = {run.profile, run.file->path()};
  last_key_ = key;
  wrote_.wait_for(lock, kLongestFlush, [this, ours = writes_asked_] { return writes_done_ >= ours; });
  if (last_key_ == key) last_->file = run.file->path();
  return std::move(run.profile);
}

RunRecorder::Runs RunRecorder::runs() const {
  const std::lock_guard lock(mutex_);
  Runs runs{.last = last_};
  for (const auto& [key, run] : live_) runs.live.push_back({run.profile, run.file->path()});
  return runs;
}

void RunRecorder::record(Live& run, bool is_final) {
  const bool is_under_way = run.profile.status == RunStatus::running && !run.profile.identity.engine.empty();
  if (!(is_under_way || is_final) || backlog_.size() >= kLongestBacklog) return;
  run.recorded_at_age = run.age.seconds();
  backlog_.push_back({run.file, run.profile, is_final});
  ++writes_asked_;
  has_work_.notify_one();
}

void RunRecorder::sample(std::unique_lock<std::mutex>& lock) {
  lock.unlock();
  const HostMemory host;
  lock.lock();
  next_sample_ = Clock::now() + kSamplePeriod;
  for (auto& [key, run] : live_) {
    host.note_in(run.profile.memory);
    run.profile.updated_at = unix_seconds();
    const double age = run.age.seconds();
    if (age - run.recorded_at_age >= seconds_between_records(age)) record(run);
  }
}

void RunRecorder::write_next(std::unique_lock<std::mutex>& lock) {
  const Write write = std::move(backlog_.front());
  backlog_.pop_front();
  lock.unlock();
  write.file->write(write.profile);
  lock.lock();
  ++writes_done_;
  wrote_.notify_all();
  if (!write.is_final) return;
  lock.unlock();
  write.file->prune_beside(profiles_kept_);
  lock.lock();
}

// A stop still lets the backlog be written.
void RunRecorder::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_work_.wait(lock, stop, [&] { return !backlog_.empty() || (!live_.empty() && !stop.stop_requested()); })) {
    if (!live_.empty() && Clock::now() >= next_sample_) sample(lock);
    const Clock::time_point due = next_sample_;
    if (has_work_.wait_until(lock, stop, due, [&] { return !backlog_.empty(); })) write_next(lock);
  }
}

}  // namespace kinevox
