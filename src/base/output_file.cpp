#include "base/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <utility>

#include "base/error.h"
#include "base/platform.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

// Unlike canonical(), this also follows a link to a file that does not exist yet.
fs::path follow_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

fs::path folder_of(const fs::path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

fs::path hidden_name_beside(const fs::path& file) {
  return folder_of(file) / fmt::format(".kinevox-{:08x}.part", std::random_device()());
}

fs::path numbered(const fs::path& file, int number) {
  if (number == 1) return file;
  return file.parent_path() / fmt::format("{}-{}{}", file.stem().string(), number, file.extension().string());
}

}  // namespace

OutputFile::OutputFile(fs::path path, IfTaken if_taken) : path_(std::move(path)), if_taken_(if_taken), target_(path_) {
  struct stat old {};
  const bool exists = ::stat(path_.c_str(), &old) == 0;
  if (!exists && (errno != ENOENT || !path_.has_filename())) throw io_error("write", path_.string());
  const bool replaces = exists && if_taken_ == IfTaken::replace;

  // A regular file with no name left is one reached through /dev/fd.
  if (replaces && (!S_ISREG(old.st_mode) || old.st_nlink == 0)) {
    target_.clear();
    file_ = open_file(path_, O_WRONLY | O_TRUNC | O_NOCTTY);
    return;
  }
  if (replaces && ::access(path_.c_str(), W_OK) != 0) throw io_error("write", path_.string());
  if (if_taken_ == IfTaken::replace) target_ = follow_links(path_);
  open_draft();
  if (replaces) ::fchmod(file_.get(), old.st_mode & 0777);  // A private file stays private.
}

void OutputFile::open_draft() {
  file_ = platform::open_unnamed_file(folder_of(target_), 0666);
  if (file_) return;
  const auto lock = defer_interrupts();
  draft_ = hidden_name_beside(target_);
  file_ = Descriptor(::open(draft_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666));
  if (!file_) throw io_error("write", path_.string());
}

// False if the name is taken.
bool OutputFile::name_draft(const fs::path& name) {
  bool named = false;
  if (draft_.empty()) {
    const fs::path unnamed = platform::path_to_open_file(file_).value();
    named = ::linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  } else {
    // The file systems that lack unnamed files often lack hard links and exclusive renames too, so claim the name
    // first.
    named = Descriptor(::open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666)) &&
            ::rename(draft_.c_str(), name.c_str()) == 0;
  }
  if (!named && errno != EEXIST) throw io_error("write", path_.string());
  return named;
}

fs::path OutputFile::commit() {
  if (target_.empty()) return path_;
  // Some file systems report a full disk only now.
  if (!platform::flush_to_disk(file_)) throw io_error("write", path_.string());

  const auto lock = defer_interrupts();
  if (if_taken_ == IfTaken::add_number) {
    int number = 1;
    while (!name_draft(numbered(target_, number))) ++number;
    path_ = numbered(target_, number);
  } else if (!draft_.empty() || !name_draft(target_)) {
    while (draft_.empty()) {  // Only rename() replaces a file in one step, and it needs a name to start from.
      if (const fs::path name = hidden_name_beside(target_); name_draft(name)) draft_ = name;
    }
    if (::rename(draft_.c_str(), target_.c_str()) != 0) throw io_error("write", path_.string());
  }
  draft_.clear();
  return path_;
}

void OutputFile::discard() {
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

}  // namespace kinevox
