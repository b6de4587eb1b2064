#include "support/scratch.h"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "base/files.h"

namespace kinevox {

ScratchFolder::ScratchFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "kinevox-test-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) throw io_error("create", pattern);
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ScratchFolder::write(const std::filesystem::path& name, std::string_view content) const {
  std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  write_all(open_file(file, O_WRONLY | O_CREAT | O_TRUNC).get(), content, file.string());
  return file;
}

std::string error_from(ErrorCode code, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(to_string(error.code()), to_string(code)) << error.what();
    return error.what();
  }
  ADD_FAILURE() << "Expected an error of code " << to_string(code);
  return "";
}

}  // namespace kinevox
