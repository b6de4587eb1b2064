#include "base/held_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/platform.h"

namespace kinevox {

namespace fs = std::filesystem;

// Removes a file's name.
class HeldFile::Name {
 public:
  explicit Name(std::string path) : path_(std::move(path)) {}
  ~Name() { ::unlink(path_.c_str()); }

 private:
  std::string path_;
  InterruptCleanup cleanup_{[this] { ::unlink(path_.c_str()); }};
};

HeldFile HeldFile::in_folder(const fs::path& folder, std::string_view name) {
  if (Descriptor file = platform::open_unnamed_file(folder, 0600)) return hold(std::move(file));
  const auto lock = defer_interrupts();
  std::string path = fs::absolute(folder) / ".kinevox-XXXXXX";
  Descriptor file(::mkostemp(path.data(), O_CLOEXEC));
  if (!file) throw io_error("store " + std::string(name) + " in", folder.string());
  auto hidden = std::make_shared<Name>(path);
  if (auto nameless = platform::path_to_open_file(file)) return {std::move(file), *std::move(nameless)};
  return {std::move(file), path, std::move(hidden)};
}

HeldFile HeldFile::in_memory() {
  if (Descriptor file = platform::open_memory_file()) return hold(std::move(file));
  return in_folder(fs::temp_directory_path(), "a temporary file");
}

HeldFile HeldFile::hold(Descriptor file) {
  if (auto path = platform::path_to_open_file(file)) return {std::move(file), *std::move(path)};
  HeldFile copy = in_folder(fs::temp_directory_path(), "a temporary file");
  const MappedFile content(path_of(file));
  const std::string_view bytes(reinterpret_cast<const char*>(content.bytes().data()), content.bytes().size());
  write_all(copy.descriptor(), bytes, "a temporary file");
  return copy;
}

fs::path path_of(const Descriptor& file) { return "/dev/fd/" + std::to_string(file.get()); }

}  // namespace kinevox
