// The hub names a file's content by an etag: the SHA-256 of a large file, and git's SHA-1 of a small one.
#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <string_view>

namespace kinevox {

// Both become parts of paths, so nothing else is let through.
bool is_etag(std::string_view text);
bool is_commit(std::string_view text);

bool content_matches(std::string_view content, std::string_view etag);

// False if there is no such file.
bool file_matches(const std::filesystem::path& file, std::string_view etag, const std::stop_token& stop);

// In hex.
std::string sha256(std::string_view text);
std::string sha256_of_file(const std::filesystem::path& path);

// Eight hex digits that stand for `text` in a file's name.
std::string short_hash(std::string_view text);

}  // namespace kinevox
