// The zip archive of an EPUB, read within limits. For use inside this folder only.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"

struct zip;

namespace kinevox {

// "The EPUB is damaged: PROBLEM."
Error damaged_epub(std::string_view problem);
Error locked_epub();
Error too_much_text();

class Archive {
 public:
  explicit Archive(const std::filesystem::path& file);

  bool has(const std::string& name) const;

  // Nothing is unpacked but what is asked for, and the limits count the bytes that come, not those that are declared.
  std::string read(const std::string& name);

 private:
  std::shared_ptr<zip> zip_;
  std::size_t unpacked_ = 0;
};

}  // namespace kinevox
