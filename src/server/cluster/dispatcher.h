// A server's side of a cluster. Its queue stays the one record of every job, so a job that two nodes have run still
// ends once. The server works as a node too, so whatever it could run alone has a taker.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "server/cluster/roster.h"
#include "server/submission.h"

namespace kinevox::cluster {

// Thread-safe.
class Dispatcher final : public JobRunner {
 public:
  // Connects. `folder` is the queue's, and `local` does the jobs that need what only the server has. Neither that nor
  // `services` need be constructed yet.
  Dispatcher(const Settings& settings, const std::filesystem::path& folder, const Services& services, JobRunner& local);

  std::string run(const Job& job, int output, std::stop_token stop, const JobEvents& events) override;

  // One job for each device of each node, and more while some wait for a busy node and another is idle.
  int width(const std::string& lane) const override;

  // For a request that this machine has refused: the job, if a node could do it. `request` is to_fields() as a job
  // stores it. Throws the `refusal`, or a node's where that says more.
  PreparedJob ask_nodes(const std::string& request, const Inputs& inputs, const Error& refusal,
                        const std::stop_token& stop);

  // Takes back from a job that a node may get the device and the engine that this machine, or the node that was asked,
  // prefers. `request` is as for ask_nodes().
  static void leave_open(NewJob& job, const std::string& request);

  // Withdraws from the broker what belongs to jobs that have ended, which is also how a node hears of a cancel. It runs
  // until `stop`, and needs the queue.
  void sweep(const std::stop_token& stop) const;

  const Exchange& exchange() const { return exchange_; }
  const Roster& roster() const { return roster_; }

 private:
  class Mark;
  class Question;

  std::string run_here(const Job& job, int output, const std::stop_token& stop, const JobEvents& events);
  std::optional<Answer> ask(const NodeStatus& node, const Order& order, const std::stop_token& stop) const;
  bool is_over(const std::string& id) const;

  const Services& services_;
  JobRunner& local_;
  const Exchange exchange_;
  const std::string id_;
  const Roster roster_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::string, std::set<std::string>> aside_;  // By lane: the jobs that have begun and occupy no node,
  std::map<std::string, std::set<std::string>> here_;   // and those of them that run here.
  std::set<std::string> questions_;
};

}  // namespace kinevox::cluster
