// Files that only their owner may read, and that outlast a loss of power.
#pragma once

#include <cstdint>
#include <filesystem>

#include "base/files.h"

namespace kinevox {

// Makes it unless it exists, and gives it back.
std::filesystem::path private_folder(std::filesystem::path path);

// An empty file, open to read and write. Whoever still writes to an earlier one of this name cannot reach it.
Descriptor new_private_file(const std::filesystem::path& path);

// Returns once a file's content, or a folder's names, are on the disk.
void sync_to_disk(const std::filesystem::path& path);

// 0 for an absent file.
std::int64_t size_of(const std::filesystem::path& path);

// An absent file is no error.
void delete_file(const std::filesystem::path& path);

}  // namespace kinevox
