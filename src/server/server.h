// The whole server: its store, queue, workers and routes.
#pragma once

#include <memory>
#include <string>

#include "server/settings.h"

namespace kinevox {

class Server {
 public:
  // Serves from now on, and takes up the jobs that the last server left. It starts no worker until one is needed.
  explicit Server(ServerSettings settings);

  // Ends the requests in progress, puts the running jobs back in the queue, and ends the workers.
  ~Server();

  std::string url() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace kinevox
