// A second Kinevox process for lease_test.cpp: lease-peer SOCKET FILE. It speaks as lease_peer.py does.
#include <unistd.h>

#include <string>
#include <utility>

#include "base/files.h"
#include "jobs/lease.h"

int main(int /*count*/, char** arguments) {
  using namespace kinevox;
  const int socket = std::stoi(arguments[1]);
  const auto say = [&](const std::string& line) { write_all(socket, line + "\n", "the socket"); };
  say(std::to_string(::getpid()));
  Leases leases(arguments[2], {.silence = 3600});
  bool has_waited = false;
  const LeaseHold hold =
      leases.acquire(kHost, "", {.job_id = "peer", .workload = "fast_t2v", .joins = false}, {}, [&](const LeaseWait&) {
        if (!std::exchange(has_waited, true)) say("waiting");
      });
  say("held");
  char go = 0;
  return ::read(socket, &go, 1) == 1 ? 0 : 1;
}
