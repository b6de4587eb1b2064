#include "server/cluster/node.h"

#include <algorithm>
#include <list>
#include <thread>

#include "base/log.h"
#include "jobs/capabilities.h"
#include "jobs/host_name.h"
#include "jobs/ids.h"
#include "server/cluster/assignment.h"
#include "server/runner.h"

namespace kinevox::cluster {
namespace {

namespace fs = std::filesystem;

constexpr double kStatusSeconds = 1;
constexpr double kListSeconds = 5;         // Until a model that was pulled is noticed.
constexpr double kIdleSeconds = 0.3;       // No bell rings for an order that is delivered again.
constexpr double kHeadStartSeconds = 0.2;  // Of the nodes on which a model is warm.
constexpr double kRememberSeconds = 30;    // Why an order cannot be done, which saves fetching its inputs again.

fs::path emptied(const fs::path& folder) {
  const Store refuses_a_second_node(folder);
  fs::remove_all(refuses_a_second_node.folder());
  return folder;
}

}  // namespace

struct Node::Parts {
  Parts(const ServerSettings& settings, const fs::path& folder, const Exchange& exchange, Runtime& runtime,
        Telemetry& telemetry)
      : settings(settings), exchange(exchange), runtime(runtime), telemetry(telemetry), store(emptied(folder)) {}

  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;

  // All threads are told before any is waited for.
  ~Parts() { stopping.request_stop(); }

  void lead() {
    const std::stop_token stop = stopping.get_token();
    list_models();
    const Subscription questions = exchange.broker().subscribe(ask_subject(id));
    std::list<std::jthread> threads;
    threads.emplace_back([&] { answer_questions(questions, stop); });
    threads.emplace_back([this] { gather_facts(runtime, kTorch); });  // So that its GPUs are counted.
    int devices = 0;
    for (Stopwatch listed; !stop.stop_requested(); pause(kStatusSeconds, stop)) {
      for (; devices < runtime.device_count(settings.preference.device); ++devices) {
        for (const char* lane : kLanes) threads.emplace_back([this, lane, stop] { work(lane, stop); });
      }
      if (listed.seconds() > kListSeconds) {
        list_models();
        listed = {};
      }
      announce(devices);
    }
    announce(0);
  }

  void list_models() {
    std::vector<std::string> names;
    try {
      for (const ListedModel& model : runtime.models().list()) {
        if (model.state == ListedModel::State::ready) names.push_back(model.name);
      }
    } catch (const std::exception& exception) {
      return log_event("models_not_listed", {{"error", to_string(as_error(exception).code())}});
    }
    const std::scoped_lock lock(mutex);
    models = std::move(names);
  }

  void announce(int devices) {
    NodeStatus status{.id = id,
                      .name = bench.name,
                      .version = KINEVOX_VERSION,
                      .devices = devices,
                      .telemetry = telemetry.document(runtime.workers().status(), runtime.leases().status())};
    {
      const std::scoped_lock lock(mutex);
      status.running = running;
      status.models = models;
    }
    exchange.broker().send(kNodeSubject, encode(status));
  }

  void answer_questions(const Subscription& questions, const std::stop_token& stop) const {
    while (!stop.stop_requested()) {
      const std::optional<Message> question = questions.next(0.1);
      if (!question || question->reply.empty()) continue;
      std::string size;
      try {
        if (const std::optional<Order> order = decode<Order>(question->data)) {
          const std::string text = encode(answer(bench, *order, stop));
          exchange.put_text(order->ticket, id, text);
          size = std::to_string(text.size());
        }
      } catch (const Error& error) {
        log_event("broker_error", {{"error", to_string(error.code())}});
      }
      exchange.broker().send(question->reply, size);
    }
  }

  // One device's share of a lane.
  void work(const std::string& lane, const std::stop_token& stop) {
    std::optional<Subscription> bell;
    while (!stop.stop_requested()) {
      try {
        if (!bell) bell = exchange.broker().subscribe(bell_subject(lane));
        while (bell->next(0)) continue;
        if (const std::optional<Message> pulled = pull(lane, stop)) {
          take(lane, *pulled, stop);
        } else if (!stop.stop_requested()) {
          bell->next(kIdleSeconds);
        }
      } catch (const Error&) {
        pause(kIdleSeconds, stop);
      }
    }
  }

  std::optional<Message> pull(const std::string& lane, const std::stop_token& stop) {
    const std::vector<WorkerStatus> workers = runtime.workers().status();
    std::vector<Pool> cold;
    for (const Pool& pool : exchange.pools(lane)) {
      const auto is_it = [&](const WorkerStatus& worker) { return model_word(worker.model) == pool.model; };
      if (std::ranges::none_of(workers, is_it)) {
        if (has_model(pool)) cold.push_back(pool);
      } else if (std::optional<Message> pulled = exchange.pull(pool)) {
        return pulled;
      }
    }
    if (!cold.empty()) pause(kHeadStartSeconds, stop);
    for (const Pool& pool : cold) {
      if (std::optional<Message> pulled = stop.stop_requested() ? std::nullopt : exchange.pull(pool)) return pulled;
    }
    return std::nullopt;
  }

  bool has_model(const Pool& pool) {
    const std::scoped_lock lock(mutex);
    return pool.model == kAnyNode || std::ranges::count(models, pool.model, model_word) > 0;
  }

  void take(const std::string& lane, const Message& pulled, const std::stop_token& stop) {
    const std::optional<Order> order = decode<Order>(pulled.data);
    if (!order) return exchange.broker().give_back(pulled, kRememberSeconds);  // Another version may read it.
    std::unique_lock lock(mutex);
    std::erase_if(passed, [](const auto& known) { return known.second.age.seconds() > kRememberSeconds; });
    if (const auto known = passed.find(order->ticket); known != passed.end()) {
      return pass(bench, pulled, *order, known->second.why);
    }
    ++running[lane];
    lock.unlock();
    const std::optional<Error::Details> why = carry_out(bench, pulled, *order, stop);
    lock.lock();
    --running[lane];
    if (!why) return;
    log_event("order_passed", {{"order", order->ticket.job}, {"error", to_string(why->code)}});
    passed[order->ticket] = {*why};
  }

  struct Passed {
    Error::Details why;
    Stopwatch age;
  };

  const ServerSettings& settings;
  const Exchange& exchange;
  Runtime& runtime;
  Telemetry& telemetry;
  Store store;
  const SpeechService speech{runtime};
  const VideoService video{runtime};
  const ImageService image{runtime};
  const TalkService talk{runtime};
  Metrics metrics;
  const Services services{settings, runtime, speech, video, image, talk, uploads, queue, telemetry, metrics};
  Uploads uploads{store};
  LineShelf shelf{store.folder()};
  Runner runner{services, shelf};
  Queue queue{store, uploads, runner, {}};

  const std::string id = next_id("node_", "");
  const Bench bench{exchange, services, settings.cluster.node_name.value_or(host_name())};
  std::mutex mutex;  // For these three.
  std::vector<std::string> models;
  std::map<std::string, int> running;
  std::map<Ticket, Passed> passed;
  std::stop_source stopping;
  std::jthread leader{[this] { lead(); }};
};

Node::Node(const ServerSettings& settings, const fs::path& folder, const Exchange& exchange, Runtime& runtime,
           Telemetry& telemetry)
    : parts_(std::make_unique<Parts>(settings, folder, exchange, runtime, telemetry)) {}

Node::~Node() = default;

std::string Node::name() const { return parts_->bench.name; }

}  // namespace kinevox::cluster
