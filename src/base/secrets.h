// The secrets that a user has saved with Kinevox. Each is a file that only they can read, and is read whenever it is
// needed, so that a change holds at once for every process.
#pragma once

#include <filesystem>
#include <string>

namespace kinevox {

inline std::filesystem::path api_key_file(const std::filesystem::path& home) { return home / "secrets" / "api_key"; }
inline std::filesystem::path hub_token_file(const std::filesystem::path& home) {
  return home / "secrets" / "hub_token";
}
inline std::filesystem::path ltx_key_file(const std::filesystem::path& home) { return home / "secrets" / "ltx_key"; }

// Without what a header cannot carry, such as a byte order mark and line ends.
std::string visible_ascii(std::string text);

// Empty if there is no such file. One that cannot be read is an Error.
std::string read_secret(const std::filesystem::path& file);

// An empty one deletes the file.
void save_secret(const std::filesystem::path& file, const std::string& secret);

}  // namespace kinevox
