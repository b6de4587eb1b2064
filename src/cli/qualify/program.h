// Another program, with its output kept in files. It ends with this process, even if that is killed.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/process.h"

namespace kinevox {

class Program {
 public:
  // The first word is a path, or a name on PATH. Its stdout goes to STEM.out and its stderr to STEM.log.
  Program(const std::vector<std::string>& command, const std::filesystem::path& stem);

  pid_t pid() const { return child_->pid(); }
  bool has_ended() const;

  // Waits for it to end, and gives its stdout. Throws, with its stderr, unless it succeeded.
  std::string finish();

  const std::filesystem::path& log() const { return log_; }

 private:
  std::string name_;
  std::filesystem::path output_, log_;
  Descriptor lifeline_;
  std::optional<ChildProcess> child_;
};

}  // namespace kinevox
