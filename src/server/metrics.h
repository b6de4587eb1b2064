// The server's figures, in Prometheus's text format. Thread-safe. No label holds a client's own text.
#pragma once

#include <exception>
#include <memory>
#include <string>

#include "server/http/settings.h"

namespace kinevox {

class Queue;
class Runtime;

class Metrics {
 public:
  Metrics();
  ~Metrics();

  void count_request(const http::Served& served);

  // One attempt at a job, or one stream. `outcome` is "succeeded", or an error's code.
  void count_run(const std::string& kind, const std::string& outcome, double seconds);
  void count_failed_run(const std::string& kind, const std::exception& failure, double seconds);

  // With the jobs, workers and leases as they are now.
  std::string text(const Queue& queue, Runtime& runtime) const;

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace kinevox
