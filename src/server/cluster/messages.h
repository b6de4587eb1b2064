// What servers and nodes say to each other, as JSON.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/job.h"

namespace kinevox::cluster {

// Names a job, or a question about one, among those of all the servers on a broker.
struct Ticket {
  std::string server;
  std::string job;

  auto operator<=>(const Ticket&) const = default;
};

// Its files are in the broker: the request, as the queue stores it, and each upload under its id.
struct Order {
  std::string version;  // Kinevox's.
  Ticket ticket;
  std::int64_t request_bytes = 0;
  std::map<std::string, std::int64_t> input_bytes;
};

// How one attempt stands, or has ended.
struct Report {
  std::string node;     // Its name.
  std::string attempt;  // Also the name of the output's file.
  Job job;              // Its route, notes, warnings and progress, and in the end its result and size or its error.
  std::int64_t embeddings_bytes = 0;
};

// A node's answer to whether it could do a request: the fields of a PreparedJob, or why not.
struct Answer {
  std::optional<Error::Details> error;
  std::string request;
  std::string abridged;  // May be empty.
  std::string extension;
  std::string route;
  std::vector<std::string> notes;
  std::string plan;
};

struct NodeStatus {
  std::string id;  // New with each start.
  std::string name;
  std::string version;
  int devices = 0;                     // How many jobs of each lane it runs at once,
  std::map<std::string, int> running;  // and does now.
  std::vector<std::string> models;
  std::string telemetry;  // JSON.
};

std::string encode(const Order& order);
std::string encode(const Report& report);
std::string encode(const Answer& answer);
std::string encode(const NodeStatus& status);

// Nothing for what is not such a message.
template <class T>
std::optional<T> decode(std::string_view text);

}  // namespace kinevox::cluster
