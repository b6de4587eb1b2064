// How the command line finds the server of a home folder: by server.json there, which only its owner can read.
//
// The server keeps an flock on the file, so one that a killed server left is known to be stale, whatever became of its
// pid and port.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "base/files.h"

namespace kinevox {

struct RunningServer {
  std::string url;  // With no final slash.
  int pid = 0;
  std::string api_key;                                  // Empty if there is none.
  std::map<std::string, std::filesystem::path> models;  // Those given to --model, with canonical paths.
  std::optional<std::filesystem::path> lease_file;
  std::map<std::string, std::string> variables;  // Its deciding_variables().
};

// Of the variables that decide which weights are used, and on what hardware, those that this process has.
std::map<std::string, std::string> deciding_variables();

// The ordinary server, or else LTX Desktop's. Nothing if neither is running there.
std::optional<RunningServer> find_server(const std::filesystem::path& home);

// The server is found while this lives.
class Presence {
 public:
  Presence(const std::filesystem::path& home, const RunningServer& server);
  ~Presence();

 private:
  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace kinevox
