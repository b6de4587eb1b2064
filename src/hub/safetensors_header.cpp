#include "hub/safetensors_header.h"

#include <algorithm>
#include <cstring>

#include "base/files.h"

namespace kinevox {

// The file starts with the length of its header, which says where each tensor ends.
std::optional<Config> header_if_whole(const std::filesystem::path& path) {
  try {
    const MappedFile file(path);
    std::uint64_t length = 0;
    if (file.bytes().size() < sizeof length) return std::nullopt;
    std::memcpy(&length, file.bytes().data(), sizeof length);
    const std::span<const std::byte> rest = file.bytes().subspan(sizeof length);
    if (length > rest.size()) return std::nullopt;
    const Config header = Config::parse({reinterpret_cast<const char*>(rest.data()), length}, path.string());
    const bool whole = std::ranges::all_of(header.keys(), [&](const std::string& tensor) {
      const std::vector<Config> offsets = header[tensor]["data_offsets"].items();
      return offsets.empty() || offsets.back().as<double>() <= static_cast<double>(rest.size() - length);
    });
    return whole ? std::optional(header) : std::nullopt;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace kinevox
