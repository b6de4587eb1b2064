#include "jobs/book/session.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <tuple>
#include <utility>

#include "base/stopwatch.h"
#include "base/wording.h"
#include "jobs/book/checker.h"
#include "jobs/book/takes.h"
#include "request/device_traits.h"

namespace kinevox {
namespace {

constexpr std::size_t kLengthToJudgePace = 300;  // In bytes. Before that, the time is mostly the models' warming up.

// Two let one line be said while another is checked. Of a batch's seats, a quarter or more is left for live streams.
int lines_at_once(const BookVoice& voice) {
  constexpr int kUnbatched = 2, kForACore = 3, kOfUnifiedSeats = 12, kOfRecordedSeats = 32;
  if (!voice.is_batched()) return kUnbatched;
  const Device device = voice.outline().route.device;
  if (!is_cpu(device)) return traits_of(device).records_steps ? kOfRecordedSeats : kOfUnifiedSeats;
  return std::clamp(kForACore * static_cast<int>(std::thread::hardware_concurrency()), kForACore, kOfUnifiedSeats);
}

// Lines that are the same in words and voice, and so share a piece.
struct Task {
  std::string key;
  std::vector<int> lines;
};

// One model's part of the book.
struct Shift {
  const BookVoice* voice = nullptr;  // The first.
  std::vector<Task> tasks;
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::unique_ptr<SpeechSeat> seat;  // Taken when there turns out to be work.
};

class Session {
 public:
  Session(Runtime& runtime, const BookRequest& request, const BookPlan& plan, const PieceStore& store,
          const PieceStore::Hold& hold, const BookEvents& events, const Run& run)
      : request_(request),
        plan_(plan),
        store_(store),
        hold_(hold),
        events_(events),
        cancel_(run.stop, [this] { stop_.request_stop(); }),
        run_{.id = run.id,
             .stop = stop_.get_token(),
             .events = {in_turn(run.events.notice), in_turn(run.events.routed), in_turn(run.events.waiting),
                        in_turn(run.events.loading), in_turn(run.events.memory)},
             .queued = run.queued},
        // What is shown of the job is the speech's route, model and memory.
        listening_{.id = run.id,
                   .stop = stop_.get_token(),
                   .events = {.notice = run_.events.notice, .waiting = run_.events.waiting}},
        checker_(runtime, request, events, listening_) {
    for (const auto& voice : plan.voices) languages_[voice.get()] = voice->language();
    for (std::size_t i = 0; i < plan.lines.size(); ++i) {
      recording_.lines.push_back({.edited = plan.lines[i].edited});
      recording_.pieces.push_back({.line = plan.book.lines[i]});
      length_ += plan.book.lines[i].spoken.size();
    }
    progress_.total = static_cast<int>(plan.lines.size());
  }

  Recording record() && {
    events_.progress(progress_);
    std::set<std::string> models;
    for (const auto& voice : plan_.voices) {
      if (models.insert(voice->outline().model).second) work_shift(*voice);
    }
    recording_.speech.model = plan_.voices.front()->outline().model;
    recording_.speech.pieces = progress_.total;
    recording_.verify_model = checker_.model();
    return std::move(recording_);
  }

 private:
  template <class... Arguments>
  std::function<void(Arguments...)> in_turn(const std::function<void(Arguments...)>& event) {
    return [this, &event](Arguments... arguments) {
      const std::scoped_lock lock(mutex_);
      event(arguments...);
    };
  }

  void work_shift(const BookVoice& first) {
    Shift shift{.voice = &first};
    std::map<std::pair<std::string, std::string>, std::size_t> known;
    for (int i = 0; i < std::ssize(plan_.lines); ++i) {
      const PlannedLine& planned = plan_.lines[i];
      const BookLine& line = plan_.book.lines[i];
      if (planned.voice->outline().model != first.outline().model) continue;
      const std::string key = planned.voice->key_of(line.spoken, planned.round);
      const auto [place, is_new] = known.try_emplace({key, line.text}, shift.tasks.size());
      if (is_new) shift.tasks.push_back({.key = key});
      shift.tasks[place->second].lines.push_back(i);
    }
    {
      std::vector<std::jthread> hands(lines_at_once(first));
      for (std::jthread& hand : hands) hand = std::jthread([&] { work(shift); });
    }
    checker_.rest();
    if (failure_) std::rethrow_exception(failure_);
  }

  // The first failure is the job's, and stops the others.
  void work(Shift& shift) {
    try {
      for (std::size_t next = 0; (next = shift.next++) < shift.tasks.size();) {
        if (stop_.stop_requested()) throw Error({.code = ErrorCode::cancelled, .cause = "The request was cancelled."});
        carry_out(shift.tasks[next], shift);
      }
    } catch (...) {
      std::unique_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
      lock.unlock();
      stop_.request_stop();
    }
  }

  void carry_out(const Task& task, Shift& shift) {
    const int index = task.lines.front();
    const BookLine& line = plan_.book.lines[index];
    const BookVoice& voice = *plan_.lines[index].voice;
    const std::string& language = languages_.at(&voice);
    const auto check = [&](const std::filesystem::path& audio) {
      seat_of(shift);  // First, or the larger model might wait for memory that the smaller one has taken.
      begin(index);
      return checker_.check(audio, line, language);
    };
    finish(task, choose_take(store_, {.key = task.key,
                                      .most_takes = voice.is_greedy() ? 1 : request_.takes.value_or(kUsualTakes),
                                      .say = [&](int take, int output) { return say(index, take, output, shift); },
                                      .checker = checker_.digest_for(line, language),
                                      .check = check}));
  }

  const SpeechSeat& seat_of(Shift& shift) {
    const std::scoped_lock lock(shift.mutex);
    if (shift.seat) return *shift.seat;
    shift.seat = shift.voice->seat(run_);
    if (shift.seat->route().fallback) warn(shift.seat->route().reason);
    return *shift.seat;
  }

  SpeechResult say(int index, int take, int output, Shift& shift) {
    const auto& [voice, round, edited] = plan_.lines[index];
    const BookLine& line = plan_.book.lines[index];
    const SpeechSeat& seat = seat_of(shift);
    begin(index);
    try {
      SpeechResult said = voice->say(seat, voice->order_for(line.spoken, round, take, hold_.folder()), output,
                                     {.warning = [this](const std::string& text) { warn(text); }}, run_);
      const std::scoped_lock lock(mutex_);
      SpeechResult& all = recording_.speech;
      all.retries += take > 0 ? 1 : 0;
      all.peak_memory_bytes = std::max(all.peak_memory_bytes, said.peak_memory_bytes);
      all.timings.load = std::max(all.timings.load, seat.load_seconds() + said.timings.load);
      return said;
    } catch (const Error& error) {
      if (error.details().field != "text" && error.code() != ErrorCode::generation_failed) throw;
      Error::Details details = error.details();
      details.cause = fmt::format("At \"{}\": {}", printable(line.text), details.cause);
      throw Error(details);
    }
  }

  void warn(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    if (warned_.insert(text).second) events_.warning(text);
  }

  void begin(int index) {
    const std::scoped_lock lock(mutex_);
    LineState& state = recording_.lines[index];
    if (std::exchange(state.status, LineStatus::making) != LineStatus::making) events_.line(index, state);
    if (!working_) working_.emplace();
  }

  void finish(const Task& task, const ChosenTake& chosen) {
    const StoredPiece& piece = chosen.piece;
    const bool checked = piece.check && piece.check->unchecked.empty();
    if (piece.check && !checked) warn("Some lines are not checked. " + piece.check->unchecked);
    const BookVoice& voice = *plan_.lines[task.lines.front()].voice;
    const std::optional<std::string> name = voice.saved_name() ? voice.saved_name() : piece.said.voice;

    const std::scoped_lock lock(mutex_);
    if (SpeechResult& all = recording_.speech;
        &voice == plan_.voices.front().get() && (all.engine.empty() || chosen.made > 0)) {
      const SpeechResult& said = piece.said;
      std::tie(all.voice, all.speaker, all.engine, all.device, all.quantize) =
          std::tie(name, said.speaker, said.engine, said.device, said.quantize);
    }
    for (const int index : task.lines) {
      LineState& state = recording_.lines[index];
      const std::size_t length = plan_.book.lines[index].spoken.size();
      done_length_ += length;
      worked_length_ += state.status == LineStatus::making ? length : 0;
      state = {.status = !chosen.problem.empty() ? LineStatus::flagged
                         : checked               ? LineStatus::passed
                                                 : LineStatus::made,
               .edited = state.edited,
               .piece = piece.file.filename(),
               .voice = name.value_or(""),
               .duration = piece.said.duration,
               .takes = chosen.takes,
               .reused = chosen.made == 0 || index != task.lines.front(),
               .heard = piece.check ? piece.check->heard : "",
               .problem = chosen.problem};
      recording_.pieces[index].file = piece.file;
      if (piece.check) recording_.pieces[index].heard = piece.check->words;
      ++progress_.done;
      progress_.reused += state.reused ? 1 : 0;
      progress_.flagged += state.status == LineStatus::flagged ? 1 : 0;
      events_.line(index, state);
    }
    progress_.fraction = kSpeakingShare * done_length_ / length_;
    progress_.seconds_left.reset();
    if (worked_length_ >= kLengthToJudgePace && done_length_ < length_) {
      progress_.seconds_left = working_->seconds() * (length_ - done_length_) / worked_length_;
    }
    events_.progress(progress_);
  }

  const BookRequest& request_;
  const BookPlan& plan_;
  const PieceStore& store_;
  const PieceStore::Hold& hold_;
  const BookEvents& events_;
  std::mutex mutex_;  // For every event, and for what follows `languages_`.
  std::stop_source stop_;
  const std::stop_callback<std::function<void()>> cancel_;
  const Run run_;
  const Run listening_;
  BookChecker checker_;
  std::map<const BookVoice*, std::string> languages_;

  Recording recording_;
  BookProgress progress_{.phase = BookProgress::Phase::speaking};
  std::size_t length_ = 0;  // Of the spoken text: all of it, what is done, and what of that was not just looked up.
  std::size_t done_length_ = 0;
  std::size_t worked_length_ = 0;
  std::optional<Stopwatch> working_;
  std::set<std::string> warned_;
  std::exception_ptr failure_;
};

}  // namespace

std::vector<std::string> keys_of(const BookPlan& plan) {
  std::vector<std::string> keys;
  keys.reserve(plan.lines.size());
  for (std::size_t i = 0; i < plan.lines.size(); ++i) {
    keys.push_back(plan.lines[i].voice->key_of(plan.book.lines[i].spoken, plan.lines[i].round));
  }
  return keys;
}

Recording record_book(Runtime& runtime, const BookRequest& request, const BookPlan& plan, const PieceStore& store,
                      const PieceStore::Hold& hold, const BookEvents& events, const Run& run) {
  return Session(runtime, request, plan, store, hold, events, run).record();
}

}  // namespace kinevox
