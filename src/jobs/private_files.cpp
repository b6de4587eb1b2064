#include "jobs/private_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "base/platform.h"

namespace kinevox {

std::filesystem::path private_folder(std::filesystem::path path) {
  if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) throw io_error("make", path.string());
  return path;
}

Descriptor new_private_file(const std::filesystem::path& path) {
  delete_file(path);
  return open_file(path, O_RDWR | O_CREAT | O_EXCL, 0600);
}

void sync_to_disk(const std::filesystem::path& path) {
  if (!platform::flush_to_disk(open_file(path, O_RDONLY))) throw io_error("write", path.string());
}

std::int64_t size_of(const std::filesystem::path& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? status.st_size : 0;
}

void delete_file(const std::filesystem::path& path) {
  if (::unlink(path.c_str()) != 0 && errno != ENOENT && errno != ENOTDIR) throw io_error("delete", path.string());
}

}  // namespace kinevox
