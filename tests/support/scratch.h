// Helpers for tests that touch files or expect errors.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "base/error.h"

namespace kinevox {

// A new folder that is deleted with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

  // Writes a file, with the folders above it, and gives its path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

// The message of the Error that `action` throws. The test fails if it throws none, or one of another code.
std::string error_from(ErrorCode code, const std::function<void()>& action);

}  // namespace kinevox
