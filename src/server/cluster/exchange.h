// Where everything is in the broker. docs/cluster.md lists the subjects.
//
// An order waits in a work queue until a node acknowledges it. Its request, its inputs, each attempt's output and the
// outcome are files in a second stream, in chunks, until its server withdraws them. So an order is wanted for just as
// long as its request is there, and storing anything twice does no harm.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "server/cluster/broker.h"
#include "server/cluster/messages.h"

namespace kinevox::cluster {

// A part of a file is not in the broker: its order has been withdrawn, or the broker has lost it.
class FileGone : public Error {
 public:
  using Error::Error;
};

inline constexpr std::array kLanes = {"speech", "video"};  // Whose jobs may go to a node.

// The orders of one lane for one model. Each has a consumer, from which only the nodes that have the model pull.
struct Pool {
  std::string lane;
  std::string model;  // As a word that a subject may hold.

  auto operator<=>(const Pool&) const = default;
};

// Every node may have a published Piper voice, since it fetches one on first use.
std::string model_word(const std::string& model);
inline constexpr const char* kAnyNode = "any";

inline constexpr const char* kNodeSubject = "kinevox.nodes";
std::string ask_subject(const std::string& node);
std::string bell_subject(const std::string& lane);  // There is a new order.
std::string withdrawal_subject(const Ticket& ticket);

// `kind` is one of these, or * for all.
std::string news_subject(const Ticket& ticket, std::string_view kind);
inline constexpr std::string_view kRunning = "running";  // A Report.
inline constexpr std::string_view kPreview = "preview";  // A JPEG.
inline constexpr std::string_view kPassed = "passed";    // A Report, whose error says why a node left the order.
inline constexpr std::string_view kEnded = "ended";      // The outcome is stored.

inline constexpr const char* kRequestFile = "request";
inline std::string embeddings_file(const Report& report) { return report.attempt + "-embeddings"; }

void pause(double seconds, const std::stop_token& stop);
void check_stop(const std::stop_token& stop);

// Thread-safe. Its calls throw as the Broker's do. A transfer also throws `cancelled` on a stop, and FileGone.
class Exchange {
 public:
  explicit Exchange(const Settings& settings) : broker_(settings), node_seconds_(settings.node_seconds) {}

  const Broker& broker() const { return broker_; }

  // For a server.
  void declare() const;
  Order put_order(const Ticket& ticket, std::string_view request,
                  const std::map<std::string, std::filesystem::path>& inputs, const std::stop_token& stop) const;
  void offer(const Pool& pool, const Order& order) const;
  bool is_offered(const Pool& pool, const Ticket& ticket) const;
  std::optional<Report> outcome(const Ticket& ticket) const;
  void withdraw(const Ticket& ticket) const;
  std::set<std::string> jobs_of(const std::string& server) const;  // All that have anything in the broker.

  // For a node.
  std::vector<Pool> pools(const std::string& lane) const;  // With orders, taken or not. The oldest is first.
  std::optional<Message> pull(const Pool& pool) const;
  bool is_wanted(const Ticket& ticket) const;
  void put_outcome(const Ticket& ticket, const Report& report) const;
  void discard(const Ticket& ticket, const std::string& name) const;

  // For both.
  void put_text(const Ticket& ticket, const std::string& name, std::string_view text) const;
  std::string get_text(const Ticket& ticket, const std::string& name, std::int64_t bytes,
                       const std::stop_token& stop) const;
  std::int64_t put_file(const Ticket& ticket, const std::string& name, const std::filesystem::path& file,
                        const std::stop_token& stop) const;
  void get_file(const Ticket& ticket, const std::string& name, std::int64_t bytes, int output,
                const std::stop_token& stop) const;

 private:
  void get(const Ticket& ticket, const std::string& name, std::int64_t bytes,
           const std::function<void(std::string_view)>& take, const std::stop_token& stop) const;

  Broker broker_;
  double node_seconds_;
};

}  // namespace kinevox::cluster
