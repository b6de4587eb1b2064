// A file that this process and its workers can open by path() while the object lives, and not after.
//
// On Linux it needs no name, so it is gone with the process however that ends. On macOS it has a hidden one, which
// errors and interrupts remove.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "base/files.h"

namespace kinevox {

class HeldFile {
 public:
  // An empty one, open to read and write. `name` says in an error what it is for.
  static HeldFile in_folder(const std::filesystem::path& folder, std::string_view name);

  // The same in memory, or on macOS in the user's temporary folder.
  static HeldFile in_memory();

  // What `file` holds, whatever becomes of its name. On macOS that takes a copy.
  static HeldFile hold(Descriptor file);

  int descriptor() const { return file_.get(); }
  const std::filesystem::path& path() const { return path_; }

 private:
  class Name;

  HeldFile(Descriptor file, std::filesystem::path path, std::shared_ptr<Name> name = nullptr)
      : file_(std::move(file)), path_(std::move(path)), name_(std::move(name)) {}

  Descriptor file_;
  std::filesystem::path path_;
  std::shared_ptr<Name> name_;
};

// Opens the same file in this process while `file` lives, whatever has become of its name. On macOS the two then share
// one position.
std::filesystem::path path_of(const Descriptor& file);

}  // namespace kinevox
