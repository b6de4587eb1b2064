#include "server/cluster/dispatcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/log.h"
#include "base/output_file.h"
#include "jobs/ids.h"
#include "jobs/voices/name.h"
#include "jobs/voices/store.h"
#include "request/cloud.h"
#include "server/cluster/remote_run.h"

namespace kinevox::cluster {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kServerPrefix = "server_";
constexpr int kMostAside = 32;
constexpr int kWidest = 256;
constexpr double kSweepSeconds = 30;
constexpr double kAnswerSeconds = 600;  // A node fetches the inputs first.

// The same after a restart, so that the server finds its orders again, and those of no other.
std::string id_of_server(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / "cluster-id";
  if (std::filesystem::exists(path)) {
    if (std::string id = read_file(path); is_id(kServerPrefix, id)) return id;
  }
  std::string id = next_id(kServerPrefix, "");
  OutputFile file(path);
  write_all(file.descriptor(), id, path.string());
  file.commit();
  return id;
}

// These use the server's model cache, its key to the cloud, its store of pieces or its saved voices.
bool stays_here(const Json& request) {
  if (request.value("kind", "pull") == "pull" || request.value("lines", false)) return true;
  if (request.value("engine", "") == kCloud || request.value("cloud_embeddings", false)) return true;
  const std::string voice = request.value("voice", "");
  return !voice.empty() && !is_reserved_voice_name(voice) && find_saved_voice(voice);
}

bool may_suit_another_machine(const Error& refusal) {
  using enum ErrorCode;
  const auto& [code, field, cause, remedy] = refusal.details();
  return code == model_not_found || code == unavailable || code == out_of_memory || code == download_failed ||
         field == "size" || field == "allow_low_memory";
}

}  // namespace

// Keeps an id in one of the sets while it is on, and at most while it lives.
class Dispatcher::Mark {
 public:
  Mark(Dispatcher& dispatcher, std::set<std::string>& set, std::string id)
      : dispatcher_(dispatcher), set_(set), id_(std::move(id)) {}
  Mark(const Mark&) = delete;
  Mark& operator=(const Mark&) = delete;
  ~Mark() { turn(false); }

  void turn(bool on) const {
    const std::scoped_lock lock(dispatcher_.mutex_);
    if (on) set_.insert(id_);
    if (!on && set_.erase(id_) > 0) dispatcher_.changed_.notify_all();
  }

 private:
  Dispatcher& dispatcher_;
  std::set<std::string>& set_;
  std::string id_;
};

// Its files are in the broker for as long as it lives.
class Dispatcher::Question {
 public:
  explicit Question(Dispatcher& dispatcher)
      : exchange_(dispatcher.exchange_),
        ticket_{dispatcher.id_, next_id("ask_", "")},
        open_(dispatcher, dispatcher.questions_, ticket_.job) {
    open_.turn(true);
  }
  Question(const Question&) = delete;
  Question& operator=(const Question&) = delete;

  ~Question() {
    try {
      exchange_.withdraw(ticket_);
    } catch (const std::exception& exception) {  // The sweep will.
      log_event("broker_error", {{"error", to_string(as_error(exception).code())}});
    }
  }

  const Ticket& ticket() const { return ticket_; }

 private:
  const Exchange& exchange_;
  Ticket ticket_;
  Mark open_;
};

Dispatcher::Dispatcher(const Settings& settings, const std::filesystem::path& folder, const Services& services,
                       JobRunner& local)
    : services_(services),
      local_(local),
      exchange_(settings),
      id_(id_of_server(folder)),
      roster_(exchange_.broker(), settings.node_seconds) {
  exchange_.declare();
  for (const char* lane : kLanes) aside_[lane] = here_[lane];
}

std::string Dispatcher::run(const Job& job, int output, std::stop_token stop, const JobEvents& events) {
  const std::string lane = lane_of(job.kind);
  if (!aside_.contains(lane)) return local_.run(job, output, stop, events);
  const Json request = Json::parse(job.request);
  const Mark aside(*this, aside_.at(lane), job.id);
  if (stays_here(request)) {
    aside.turn(true);
    return run_here(job, output, stop, events);
  }

  const Stopwatch clock;
  const RemoteJob remote{.job = job,
                         .ticket = {id_, job.id},
                         .pool = {lane, model_word(request.value("model", ""))},
                         .output = output,
                         .events = events,
                         .stuck = [&](bool stuck) { aside.turn(stuck); }};
  try {
    std::string result = run_remotely(exchange_, services_.uploads, remote, stop);
    services_.metrics.count_run(job.kind, "succeeded", clock.seconds());
    return result;
  } catch (const Error& error) {
    services_.metrics.count_failed_run(job.kind, error, clock.seconds());
    throw;
  }
}

std::string Dispatcher::run_here(const Job& job, int output, const std::stop_token& stop, const JobEvents& events) {
  const std::string lane = lane_of(job.kind);
  std::set<std::string>& running = here_.at(lane);
  const Mark here(*this, running, job.id);
  events.progress({.phase = "waiting_for_node", .detail = "It runs only on the server."});
  {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop, [&] { return std::ssize(running) < local_.width(lane); });
    running.insert(job.id);
  }
  check_stop(stop);
  return local_.run(job, output, stop, events);
}

int Dispatcher::width(const std::string& lane) const {
  if (!aside_.contains(lane)) return local_.width(lane);
  int devices = 0;
  bool has_idle = false;
  for (NodeStatus& node : roster_.nodes()) {
    devices += std::min(node.devices, kWidest);
    has_idle |= node.running[lane] < node.devices;
  }
  const std::scoped_lock lock(mutex_);
  const int aside = static_cast<int>(aside_.at(lane).size());
  return std::min(devices + (has_idle ? std::min(aside, kMostAside) : 0), kWidest);
}

PreparedJob Dispatcher::ask_nodes(const std::string& request, const Inputs& inputs, const Error& refusal,
                                  const std::stop_token& stop) {
  const Json asked = Json::parse(request);
  if (!may_suit_another_machine(refusal) || stays_here(asked)) throw Error(refusal.details());
  exchange_.declare();  // It throws if the broker is away, when the roster would wrongly be empty.
  roster_.settle(stop);
  const std::string model = asked.value("model", "");
  std::vector<NodeStatus> nodes = roster_.nodes();
  std::erase_if(nodes, [&](const NodeStatus& node) {
    const auto is_it = [&](const std::string& name) { return listed_name(name) == listed_name(model); };
    return !model.empty() && !is_piper_voice(model) && std::ranges::none_of(node.models, is_it);
  });
  if (nodes.empty()) throw Error(refusal.details());

  const Question question(*this);
  const Order order = exchange_.put_order(question.ticket(), request, paths_of(services_.uploads, inputs.ids()), stop);
  Error::Details best = refusal.details();
  for (const NodeStatus& node : nodes) {
    const std::optional<Answer> answer = ask(node, order, stop);
    if (answer && answer->error && best.code == ErrorCode::model_not_found) best = *answer->error;
    if (!answer || answer->error) continue;
    if (stays_here(Json::parse(answer->request)))
      throw Error(refusal.details());  // A long text has turned out to be made by lines.
    NewJob job{.kind = asked.at("kind"),
               .request = answer->request,
               .extension = answer->extension,
               .inputs = inputs.ids(),
               .route = answer->route,
               .notes = answer->notes};
    if (!answer->abridged.empty()) job.abridged = answer->abridged;
    return {.job = std::move(job), .plan = answer->plan};
  }
  throw Error(best);
}

void Dispatcher::leave_open(NewJob& job, const std::string& request) {
  if (stays_here(Json::parse(job.request))) return;
  const Json asked = Json::parse(request);
  const auto restore = [&](std::string& text) {
    nlohmann::ordered_json fields = nlohmann::ordered_json::parse(text);
    for (const char* name : {"device", "engine"}) fields[name] = asked.value(name, "auto");
    text = to_text(fields);
  };
  restore(job.request);
  if (job.abridged) restore(*job.abridged);
}

// The answer may be longer than a message, so it comes as a file, of which the reply gives the size.
std::optional<Answer> Dispatcher::ask(const NodeStatus& node, const Order& order, const std::stop_token& stop) const {
  const std::string inbox = Broker::new_inbox();
  const Subscription replies = exchange_.broker().subscribe(inbox);
  exchange_.broker().send(ask_subject(node.id), encode(order), inbox);
  for (const Stopwatch clock; clock.seconds() < kAnswerSeconds;) {
    check_stop(stop);
    if (const std::optional<Message> reply = replies.next(0.1)) {
      const Json bytes = Json::parse(reply->data, nullptr, /*allow_exceptions=*/false);
      if (!bytes.is_number_integer()) break;
      return decode<Answer>(exchange_.get_text(order.ticket, node.id, bytes, stop));
    }
    if (std::ranges::count(roster_.nodes(), node.id, &NodeStatus::id) == 0) break;
  }
  return std::nullopt;
}

bool Dispatcher::is_over(const std::string& id) const {
  if (const std::scoped_lock lock(mutex_); questions_.contains(id)) return false;
  try {
    return has_ended(services_.queue.get(id).status);
  } catch (const Error& error) {
    return error.code() == ErrorCode::not_found;
  }
}

void Dispatcher::sweep(const std::stop_token& stop) const {
  const Queue& queue = services_.queue;
  for (bool failed = false; !stop.stop_requested();) {
    std::int64_t cursor = queue.watch().cursor;
    try {
      if (std::exchange(failed, false)) exchange_.declare();
      for (const std::string& id : exchange_.jobs_of(id_)) {
        if (!stop.stop_requested() && is_over(id)) exchange_.withdraw({id_, id});
      }
    } catch (const Error&) {
      failed = true;
      pause(1, stop);
      continue;
    }
    for (const Stopwatch clock; clock.seconds() < kSweepSeconds && !stop.stop_requested();) {
      const std::optional<Changes> changes = queue.changes(cursor, 1, stop);
      if (!changes || std::ranges::any_of(changes->ids, [&](const std::string& id) { return is_over(id); })) break;
      cursor = changes->cursor;
    }
  }
}

}  // namespace kinevox::cluster
