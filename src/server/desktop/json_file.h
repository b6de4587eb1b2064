#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>

namespace kinevox::desktop {

// An empty object, unless the file can be read and holds an object.
nlohmann::json read_object(const std::filesystem::path& file);

// The file is replaced whole, and only its owner can read it.
void write_object(const std::filesystem::path& file, const nlohmann::json& object);

}  // namespace kinevox::desktop
