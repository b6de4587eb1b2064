#include "base/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "base/error.h"
#include "base/mapped_origins.h"

namespace kinevox {

Descriptor::~Descriptor() {
  if (fd_ >= 0) ::close(fd_);
}

Descriptor open_file(const std::filesystem::path& path, int flags, int mode) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file) throw io_error((flags & O_ACCMODE) == O_RDONLY ? "read" : "write", path.string());
  return file;
}

std::string read_file(const std::filesystem::path& path) {
  const Descriptor file = open_file(path, O_RDONLY);
  std::string content;
  std::array<char, 65536> buffer;
  while (const ssize_t count = ::read(file.get(), buffer.data(), buffer.size())) {
    if (count < 0 && errno != EINTR) throw io_error("read", path.string());
    if (count > 0) content.append(buffer.data(), count);
  }
  return content;
}

std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder) {
  std::error_code absent;
  return {std::filesystem::directory_iterator(folder, absent), std::filesystem::directory_iterator()};
}

std::string file_stamp(const std::filesystem::path& file) {
  const std::filesystem::path real = canonical(file);
  const auto changed = static_cast<std::int64_t>(last_write_time(real).time_since_epoch().count());
  return fmt::format("{} {} {}", real.string(), file_size(real), changed);
}

void write_all(int fd, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno == EAGAIN) {  // Some programs hand on a pipe that does not block.
      pollfd output{.fd = fd, .events = POLLOUT};
      ::poll(&output, 1, /*timeout=*/-1);
    } else if (count < 0 && errno != EINTR) {
      throw io_error("write", name);
    }
    if (count > 0) bytes.remove_prefix(count);
  }
}

MappedFile::MappedFile(const std::filesystem::path& path) {
  Descriptor file = open_file(path, O_RDONLY);
  struct stat status {};
  if (::fstat(file.get(), &status) != 0) throw io_error("read", path.string());
  if (status.st_size == 0) return;  // mmap refuses an empty range.
  const void* data = ::mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (data == MAP_FAILED) throw io_error("map", path.string());
  bytes_ = {static_cast<const std::byte*>(data), static_cast<std::size_t>(status.st_size)};
  remember_origin(bytes_, std::move(file));
}

MappedFile::~MappedFile() {
  if (bytes_.empty()) return;
  forget_origin(bytes_);
  ::munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size());
}

void MappedFile::release(std::span<const std::byte> part) const {
  const std::size_t into_page = (part.data() - bytes_.data()) % ::sysconf(_SC_PAGESIZE);
  ::madvise(const_cast<std::byte*>(part.data() - into_page), part.size() + into_page, MADV_DONTNEED);
}

}  // namespace kinevox
