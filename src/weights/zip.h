#pragma once

#include <map>
#include <string>
#include <string_view>

namespace kinevox {

// A member's name to its content, both as views of the archive.
using ZipMembers = std::map<std::string_view, std::string_view>;

// Of an archive under 4 GiB whose members are not compressed, as PyTorch writes it. Anything else is a bad_model error
// that calls it `file`.
ZipMembers read_zip(std::string_view archive, const std::string& file);

}  // namespace kinevox
