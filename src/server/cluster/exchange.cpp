#include "server/cluster/exchange.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <sstream>

#include "base/files.h"
#include "hub/hash.h"
#include "jobs/models.h"

namespace kinevox::cluster {
namespace {

constexpr const char* kOrders = "KINEVOX_ORDERS";
constexpr const char* kFiles = "KINEVOX_FILES";
constexpr const char* kOutcome = "outcome";

std::string order_subject(const Pool& pool, const Ticket& ticket) {
  return fmt::format("kinevox.orders.{}.{}.{}.{}", pool.lane, pool.model, ticket.server, ticket.job);
}

std::string chunk_subject(const Ticket& ticket, std::string_view name, std::int64_t index) {
  return fmt::format("kinevox.files.{}.{}.{}.{}", ticket.server, ticket.job, name, index);
}

std::string consumer_of(const Pool& pool) { return pool.lane + "-" + pool.model; }

std::string word_of(const std::string& subject, int index) {
  std::istringstream words(subject);
  std::string word;
  for (int i = 0; i <= index; ++i) std::getline(words, word, '.');
  return word;
}

}  // namespace

std::string model_word(const std::string& model) {
  return is_piper_voice(model) ? kAnyNode : short_hash(listed_name(model));
}

std::string ask_subject(const std::string& node) { return "kinevox.ask." + node; }

std::string bell_subject(const std::string& lane) { return "kinevox.bell." + lane; }

std::string withdrawal_subject(const Ticket& ticket) {
  return fmt::format("kinevox.withdrawn.{}.{}", ticket.server, ticket.job);
}

std::string news_subject(const Ticket& ticket, std::string_view kind) {
  return fmt::format("kinevox.news.{}.{}.{}", ticket.server, ticket.job, kind);
}

void pause(double seconds, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::duration<double>(seconds), [] { return false; });
}

void check_stop(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Error({.code = ErrorCode::cancelled, .cause = "The request was cancelled."});
}

void Exchange::declare() const {
  broker_.declare_stream(kOrders, "kinevox.orders.>", /*work_queue=*/true);
  broker_.declare_stream(kFiles, "kinevox.files.>", /*work_queue=*/false);
}

Order Exchange::put_order(const Ticket& ticket, std::string_view request,
                          const std::map<std::string, std::filesystem::path>& inputs,
                          const std::stop_token& stop) const {
  Order order{.version = KINEVOX_VERSION, .ticket = ticket, .request_bytes = std::ssize(request)};
  put_text(ticket, kRequestFile, request);
  for (const auto& [id, file] : inputs) order.input_bytes[id] = put_file(ticket, id, file, stop);
  return order;
}

void Exchange::offer(const Pool& pool, const Order& order) const {
  broker_.declare_consumer(kOrders, consumer_of(pool), order_subject(pool, {"*", "*"}), node_seconds_);
  broker_.store(order_subject(pool, order.ticket), encode(order));
  broker_.send(bell_subject(pool.lane));
}

// Not by load(), which gets no answer at all from a broker that has lost the stream.
bool Exchange::is_offered(const Pool& pool, const Ticket& ticket) const {
  return !broker_.subjects(kOrders, order_subject(pool, ticket)).empty();
}

std::optional<Report> Exchange::outcome(const Ticket& ticket) const {
  const std::optional<std::string> stored = broker_.load(kFiles, chunk_subject(ticket, kOutcome, 0));
  return stored ? decode<Report>(*stored) : std::nullopt;
}

void Exchange::withdraw(const Ticket& ticket) const {
  discard(ticket, kRequestFile);
  broker_.send(withdrawal_subject(ticket));
  broker_.erase(kOrders, order_subject({"*", "*"}, ticket));
  discard(ticket, "*");
}

std::set<std::string> Exchange::jobs_of(const std::string& server) const {
  std::set<std::string> jobs;
  for (const std::string& file : broker_.subjects(kFiles, fmt::format("kinevox.files.{}.>", server))) {
    jobs.insert(word_of(file, 3));
  }
  for (const std::string& order : broker_.subjects(kOrders, order_subject({"*", "*"}, {server, "*"}))) {
    jobs.insert(word_of(order, 5));
  }
  return jobs;
}

// Ids sort by their time.
std::vector<Pool> Exchange::pools(const std::string& lane) const {
  std::vector<std::string> orders = broker_.subjects(kOrders, order_subject({lane, "*"}, {"*", "*"}));
  std::ranges::sort(orders, {}, [](const std::string& order) { return order.substr(order.rfind('.')); });
  std::vector<Pool> pools;
  for (const std::string& order : orders) {
    Pool pool{lane, word_of(order, 3)};
    if (std::ranges::count(pools, pool) == 0) pools.push_back(std::move(pool));
  }
  return pools;
}

std::optional<Message> Exchange::pull(const Pool& pool) const { return broker_.pull(kOrders, consumer_of(pool)); }

bool Exchange::is_wanted(const Ticket& ticket) const {
  return !broker_.subjects(kFiles, chunk_subject(ticket, kRequestFile, 0)).empty();
}

void Exchange::put_outcome(const Ticket& ticket, const Report& report) const {
  broker_.store(chunk_subject(ticket, kOutcome, 0), encode(report));
  broker_.send(news_subject(ticket, kEnded));
}

void Exchange::discard(const Ticket& ticket, const std::string& name) const {
  broker_.erase(kFiles, fmt::format("kinevox.files.{}.{}.{}.*", ticket.server, ticket.job, name));
}

void Exchange::put_text(const Ticket& ticket, const std::string& name, std::string_view text) const {
  const std::size_t most = broker_.chunk_bytes();
  for (std::int64_t index = 0; !text.empty(); text.remove_prefix(std::min(most, text.size()))) {
    broker_.store(chunk_subject(ticket, name, index++), text.substr(0, most));
  }
}

std::string Exchange::get_text(const Ticket& ticket, const std::string& name, std::int64_t bytes,
                               const std::stop_token& stop) const {
  std::string text;
  const auto append = [&](std::string_view chunk) { text += chunk; };
  get(ticket, name, bytes, append, stop);
  return text;
}

std::int64_t Exchange::put_file(const Ticket& ticket, const std::string& name, const std::filesystem::path& file,
                                const std::stop_token& stop) const {
  const Descriptor source = open_file(file, O_RDONLY);
  std::string chunk(broker_.chunk_bytes(), '\0');
  for (std::int64_t index = 0, bytes = 0; true; ++index) {
    check_stop(stop);
    const ssize_t size = ::read(source.get(), chunk.data(), chunk.size());
    if (size < 0) throw io_error("read", file.filename().string());
    if (size == 0) return bytes;
    broker_.store(chunk_subject(ticket, name, index), std::string_view(chunk).substr(0, size));
    bytes += size;
  }
}

void Exchange::get_file(const Ticket& ticket, const std::string& name, std::int64_t bytes, int output,
                        const std::stop_token& stop) const {
  const char* what = "a job's file";
  if (::ftruncate(output, 0) != 0 || ::lseek(output, 0, SEEK_SET) != 0) throw io_error("write", what);
  const auto append = [&](std::string_view chunk) { write_all(output, chunk, what); };
  get(ticket, name, bytes, append, stop);
}

void Exchange::get(const Ticket& ticket, const std::string& name, std::int64_t bytes,
                   const std::function<void(std::string_view)>& take, const std::stop_token& stop) const {
  for (std::int64_t index = 0; bytes > 0; ++index) {
    check_stop(stop);
    const std::optional<std::string> chunk = broker_.load(kFiles, chunk_subject(ticket, name, index));
    if (!chunk || chunk->empty() || std::ssize(*chunk) > bytes) {
      throw FileGone({.code = ErrorCode::io, .cause = "The broker has lost a job's file.", .remedy = "Try again."});
    }
    take(*chunk);
    bytes -= std::ssize(*chunk);
  }
}

}  // namespace kinevox::cluster
