#include "fuzz/harness.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"

namespace kinevox {

void require(bool condition, std::source_location where) {
  if (condition) return;
  fmt::print(stderr, "ERROR: the requirement at {}:{} is broken\n", where.file_name(), where.line());
  std::abort();
}

bool accepts(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::internal || error.details().cause.empty()) throw;
    return false;
  }
}

std::filesystem::path scratch_file(const std::string& name, std::string_view content) {
  static const struct Folder {
    Folder() { std::filesystem::create_directories(path); }
    ~Folder() { std::filesystem::remove_all(path); }
    std::filesystem::path path = std::filesystem::temp_directory_path() / fmt::format("kinevox-fuzz-{}", ::getpid());
  } folder;
  std::filesystem::path path = folder.path / name;
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT, 0600));  // With O_TRUNC, ext4 would flush each one.
  require(::write(file.get(), content.data(), content.size()) == std::ssize(content));
  require(::ftruncate(file.get(), std::ssize(content)) == 0);
  return path;
}

std::string_view take_part(std::string_view& input) {
  const std::string_view part = input.substr(0, input.find('\0'));
  input.remove_prefix(std::min(input.size(), part.size() + 1));
  return part;
}

void read_all(const WeightSource& source) {
  for (const std::string& name : source.names()) {
    accepts([&] { require(source.read(name).shape() == source.shape(name)); });
  }
}

}  // namespace kinevox

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const bool must_accept = std::getenv("KINEVOX_FUZZ_SEEDS") != nullptr;
  const auto run = [&] { kinevox::fuzz({reinterpret_cast<const char*>(data), size}); };
  must_accept ? run() : void(kinevox::accepts(run));
  return 0;
}
