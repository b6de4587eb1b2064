// A file that appears only when it is whole.
//
// It is written with no name, so that not even kill -9 leaves anything behind; on macOS or a file system without that,
// under a hidden name that errors and interrupts remove. A file already at the path stays as it is until commit(), and
// a symbolic link is followed, not replaced. A device or FIFO has nothing to protect and is written directly.
#pragma once

#include <filesystem>

#include "base/files.h"
#include "base/interrupt.h"

namespace kinevox {

class OutputFile {
 public:
  enum class IfTaken {
    replace,
    add_number,  // speech.wav, speech-2.wav, speech-3.wav...
  };

  // Fails now, not after the work, if the path cannot be written. A FIFO makes it wait for a reader.
  explicit OutputFile(std::filesystem::path path, IfTaken if_taken = IfTaken::replace);
  ~OutputFile() { discard(); }

  int descriptor() const { return file_.get(); }

  // Puts the file in its place, and gives the path that it has now.
  std::filesystem::path commit();

 private:
  void open_draft();
  bool name_draft(const std::filesystem::path& name);
  void discard();

  std::filesystem::path path_;  // As given.
  IfTaken if_taken_;
  std::filesystem::path target_;  // Where links lead. Empty when writing directly.
  std::filesystem::path draft_;   // The hidden name, while the file has one.
  Descriptor file_;
  InterruptCleanup cleanup_{[this] { discard(); }};
};

}  // namespace kinevox
