#pragma once

#include <filesystem>

#include "base/interrupt.h"

namespace kinevox {

// A private folder among the temporary files. It is deleted with this object, or on Ctrl-C.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder() { discard(); }

  const std::filesystem::path& path() const { return path_; }

 private:
  void discard() const;

  std::filesystem::path path_;
  InterruptCleanup cleanup_{[this] { discard(); }};
};

}  // namespace kinevox
