// Reading files. A failure to open, read or write is an Error that names the path.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kinevox {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

// open(2) with O_CLOEXEC.
Descriptor open_file(const std::filesystem::path& path, int flags, int mode = 0666);

std::string read_file(const std::filesystem::path& path);

// In no order. A folder that cannot be opened has none.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);

// Its real path, size and time of change, which tell without reading it that it was replaced.
std::string file_stamp(const std::filesystem::path& file);

// Writes all of `bytes`. `name` says in an error what `fd` is.
void write_all(int fd, std::string_view bytes, std::string_view name);

// A whole file, mapped read-only.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::span<const std::byte> bytes() const { return bytes_; }

  // Takes a part of bytes() out of this process's resident memory. It stays readable.
  void release(std::span<const std::byte> part) const;

 private:
  std::span<const std::byte> bytes_;
};

}  // namespace kinevox
