#include "server/desktop/slot.h"

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>
#include <utility>

#include "base/log.h"
#include "request/cloud.h"
#include "request/video_progress.h"
#include "server/desktop/json_file.h"
#include "server/desktop/wire.h"

namespace kinevox::desktop {
namespace {

namespace fs = std::filesystem;
using Status = Generation::Status;

constexpr double kWaitSeconds = 60;
constexpr std::array<std::string_view, 5> kStatuses = {"idle", "running", "complete", "cancelled", "error"};

std::string new_id() { return fmt::format("{:08x}", std::random_device()()); }

std::string new_file_name(const std::string& prefix, const std::string& extension) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  ::localtime_r(&now, &local);
  return fmt::format("{}_{:%Y%m%d_%H%M%S}_{}.{}", prefix, local, new_id(), extension);
}

// An idle one, if there is no record that can be read.
Generation recorded(const fs::path& file) {
  try {
    const nlohmann::json record = read_object(file);
    const auto* status = std::ranges::find(kStatuses, record.at("status").get<std::string>());
    Generation generation{.status = static_cast<Status>(status - kStatuses.begin())};
    record.at("id").get_to(generation.id);
    record.at("jobs").get_to(generation.jobs);
    record.at("results").get_to(generation.results);
    record.at("images").get_to(generation.images);
    record.at("cloud").get_to(generation.cloud);
    return status != kStatuses.end() && generation.results.size() >= generation.jobs.size() ? generation : Generation();
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

// The two share their space where the file system allows. It may have been done before a restart.
void deliver(const Job& job, const fs::path& path) {
  const fs::path draft = path.parent_path() / ("." + path.filename().string() + ".part");
  std::error_code failure;
  if (fs::exists(path, failure)) return;
  fs::create_directories(path.parent_path(), failure);
  fs::create_hard_link(job.file, path, failure);
  if (failure && fs::copy_file(job.file, draft, fs::copy_options::overwrite_existing, failure)) {
    fs::rename(draft, path, failure);
  }
  if (!failure) return;
  const std::string reason = failure.message();
  fs::remove(draft, failure);
  throw Error({.code = ErrorCode::io,
               .cause = fmt::format("The result is made, but cannot be put at {}: {}.", path.string(), reason),
               .remedy = fmt::format("Take it from {}.", job.file.string())});
}

}  // namespace

std::string_view to_string(Status status) { return kStatuses.at(static_cast<std::size_t>(status)); }

Slot::Slot(const Services& services, fs::path record, fs::path outputs)
    : services_(services), record_(std::move(record)), outputs_(std::move(outputs)) {
  std::error_code failure;
  fs::create_directories(outputs_, failure);
  errno = failure.value();
  if (failure) throw io_error("make", outputs_.string());
  if (Generation left = recorded(record_); left.status == Status::running) {
    begin(std::move(left), [this](Turn& turn) { follow(turn); });
  } else {
    turn_->generation = std::move(left);
  }
}

Generation Slot::make(const std::string& prefix, Prepare prepare, const std::stop_token& client) {
  const auto work = [this, prefix, prepare = std::move(prepare)](Turn& turn) {
    submit(turn, prefix, prepare);
    follow(turn);
  };
  return await(*begin({.status = Status::running}, work), client);
}

Generation Slot::rewrite(Rewrite rewrite, const std::stop_token& client) {
  const auto work = [this, rewrite = std::move(rewrite), id = new_id()](Turn& turn) {
    const auto show = [&](const JobProgress& now) {
      change(turn, [&](Generation& generation) {
        generation.id = id;
        generation.progress = now;
      });
    };
    const auto advance = [&](const VideoProgress& now) {
      show({.phase = std::string(to_string(now.phase)), .fraction = now.done / std::max(now.total, 1)});
    };
    const RunEvents events{.waiting = [&](const LeaseWait&) { show({.phase = "waiting_for_lease"}); }};
    show({.phase = "warming"});
    const std::string text =
        rewrite({.progress = advance}, {.id = id, .stop = turn.stop.get_token(), .events = events});
    change(turn, [&](Generation& generation) { generation.results = {text}; });
  };
  return await(*begin({.status = Status::running}, work), client);
}

Generation Slot::current() const {
  const std::scoped_lock lock(mutex_);
  return turn_->generation;
}

std::optional<Generation> Slot::cancel() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Turn> turn = turn_;
  if (turn->generation.status != Status::running) return std::nullopt;
  turn->generation.cancelling = true;
  Generation generation = turn->generation;
  lock.unlock();
  turn->stop.request_stop();
  return generation;
}

// The last thread has nothing left to do once its turn has ended, so it is safe to wait for under the lock.
std::shared_ptr<Slot::Turn> Slot::begin(Generation generation, Work work) {
  const std::scoped_lock lock(mutex_);
  if (turn_->generation.status == Status::running) throw failure(409, "", "Generation already in progress");
  const auto turn = std::make_shared<Turn>(Turn{.generation = std::move(generation)});
  thread_ = std::jthread([this, turn, previous = turn_, work = std::move(work)](const std::stop_token& closing) {
    carry_out(*turn, work, previous, closing);
  });
  return turn_ = turn;
}

Generation Slot::await(Turn& turn, const std::stop_token& client) {
  std::unique_lock lock(mutex_);
  if (!ended_.wait(lock, client, [&] { return turn.generation.status != Status::running; })) {
    throw Error({.code = ErrorCode::cancelled, .cause = "The client has left."});
  }
  if (turn.generation.status == Status::error) std::rethrow_exception(std::exchange(turn.error, nullptr));
  return turn.generation;
}

void Slot::carry_out(Turn& turn, const Work& work, const std::shared_ptr<Turn>& previous,
                     const std::stop_token& closing) {
  Status status = Status::complete;
  std::exception_ptr error;
  try {
    const std::stop_callback on_closing(closing, [&] { turn.stop.request_stop(); });
    work(turn);
  } catch (const std::exception& exception) {
    status = as_error(exception).code() == ErrorCode::cancelled ? Status::cancelled : Status::error;
    error = std::current_exception();
  }

  Generation ended = change(turn, [](Generation&) {});
  if (ended.cancelling && error) status = Status::cancelled;  // A result that is in place stays the answer.
  if (status == Status::cancelled && !ended.cancelling && closing.stop_requested()) return;  // It is the next server's.
  if (status != Status::complete) withdraw(ended.jobs);
  // A request that was refused has no id, and must not hide the result before it.
  const bool refused = status == Status::error && ended.id.empty();
  ended.status = status;
  if (ended.id.empty()) ended.id = new_id();
  if (!refused) save(ended);

  const std::scoped_lock lock(mutex_);
  turn.generation = std::move(ended);
  turn.error = std::move(error);
  if (refused) turn_ = previous;
  ended_.notify_all();
}

void Slot::submit(Turn& turn, const std::string& prefix, const Prepare& prepare) {
  services_.queue.check_room();
  Inputs inputs(services_);
  for (const NewJob& job : prepare(inputs, turn.stop.get_token())) {
    if (turn.stop.stop_requested()) throw Error({.code = ErrorCode::cancelled, .cause = "It was cancelled."});
    const std::string id = services_.queue.submit(job).job.id;
    const bool cloud = nlohmann::json::parse(job.request).value("engine", "") == kCloud;
    save(change(turn, [&](Generation& generation) {
      if (generation.id.empty()) generation.id = id.substr(id.size() - 8);
      generation.jobs.push_back(id);
      generation.results.push_back(outputs_ / new_file_name(prefix, job.extension));
      generation.images = job.kind == "image";
      generation.cloud = cloud;
    }));
  }
}

void Slot::follow(Turn& turn) {
  const std::stop_token stop = turn.stop.get_token();
  std::vector<Job> made;
  for (const std::string& id : turn.generation.jobs) {
    Job job = services_.queue.get(id);
    for (; !has_ended(job.status) && !stop.stop_requested();
         job = services_.queue.wait(id, job.version, kWaitSeconds, stop)) {
      change(turn, [&](Generation& generation) {
        generation.finished = static_cast<int>(made.size());
        generation.progress = job.progress;
      });
    }
    if (job.status != JobStatus::succeeded || stop.stop_requested()) {
      throw Error(job.error.value_or(Error::Details{.code = ErrorCode::cancelled, .cause = "It was cancelled."}));
    }
    made.push_back(std::move(job));
  }
  for (std::size_t i = 0; i < made.size(); ++i) {
    deliver(made[i], turn.generation.results[i]);
    change(turn, [&](Generation& generation) { generation.report = made[i].result; });
  }
}

// The last goes first, so that none starts in the place of one that has been stopped.
void Slot::withdraw(const std::vector<std::string>& jobs) {
  for (auto id = jobs.rbegin(); id != jobs.rend(); ++id) {
    try {
      services_.queue.cancel(*id);
    } catch (const std::exception& exception) {  // It has been deleted, or the disk is full.
      log_event("cancel_failed", {{"job", *id}, {"error", to_string(as_error(exception).code())}});
    }
  }
}

Generation Slot::change(Turn& turn, const std::function<void(Generation&)>& edit) {
  const std::scoped_lock lock(mutex_);
  edit(turn.generation);
  return turn.generation;
}

// Without the record, a restart would only leave the result among the queue's.
void Slot::save(const Generation& generation) const {
  try {
    write_object(record_, {{"status", to_string(generation.status)},
                           {"id", generation.id},
                           {"jobs", generation.jobs},
                           {"results", generation.results},
                           {"images", generation.images},
                           {"cloud", generation.cloud}});
  } catch (const Error& error) {
    log_event("generation_unrecorded", {{"error", to_string(error.code())}});
  }
}

}  // namespace kinevox::desktop
