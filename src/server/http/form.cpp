#include "server/http/form.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.h"

namespace kinevox::http {

SpooledFile::SpooledFile(const std::filesystem::path& folder)
    : file_(::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)) {
  if (file_) return;
  std::string name = folder / ".upload-XXXXXX";  // Not every file system has O_TMPFILE.
  file_ = Descriptor(::mkostemp(name.data(), O_CLOEXEC));
  if (!file_) throw io_error("store an upload in", folder.string());
  ::unlink(name.c_str());
}

void SpooledFile::append(std::string_view bytes) {
  write_all(file_.get(), bytes, "an upload");
  size_ += std::ssize(bytes);
}

std::filesystem::path SpooledFile::path() const { return fmt::format("/proc/{}/fd/{}", ::getpid(), file_.get()); }

}  // namespace kinevox::http
