// What the fuzz targets share. A target may accept its input or refuse it with an Error; any other exception, an
// `internal` Error, a broken requirement or a sanitizer's report is a finding.
#pragma once

#include <filesystem>
#include <functional>
#include <source_location>
#include <string>
#include <string_view>

#include "weights/source.h"

namespace kinevox {

// Each target defines it.
void fuzz(std::string_view input);

void require(bool condition, std::source_location where = std::source_location::current());

// False if `action` is refused.
bool accepts(const std::function<void()>& action);

// Writes a file in this process's scratch folder.
std::filesystem::path scratch_file(const std::string& name, std::string_view content);

// Takes off `input` all up to its first NUL, for a target that makes several files of it.
std::string_view take_part(std::string_view& input);

// Reads every tensor, and requires the shape that the source gave for it.
void read_all(const WeightSource& source);

}  // namespace kinevox
