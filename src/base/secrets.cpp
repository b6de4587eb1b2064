#include "base/secrets.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "base/output_file.h"

namespace kinevox {

std::string visible_ascii(std::string text) {
  std::erase_if(text, [](char c) { return c <= ' ' || c > '~'; });
  return text;
}

std::string read_secret(const std::filesystem::path& file) {
  const auto is_absent = [&] { return ::access(file.c_str(), F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR); };
  try {
    return is_absent() ? "" : visible_ascii(read_file(file));
  } catch (const Error&) {
    if (is_absent()) return "";  // It has just been deleted.
    throw;
  }
}

void save_secret(const std::filesystem::path& file, const std::string& secret) {
  if (secret.empty()) {
    if (::unlink(file.c_str()) != 0 && errno != ENOENT) throw io_error("delete", file.string());
    return;
  }
  if (::mkdir(file.parent_path().c_str(), 0700) != 0 && errno != EEXIST) throw io_error("write", file.string());
  OutputFile output(file);
  if (::fchmod(output.descriptor(), 0600) != 0) throw io_error("write", file.string());
  write_all(output.descriptor(), secret + "\n", file.string());
  output.commit();
}

}  // namespace kinevox
