#include "base/files.h"

#include <fcntl.h>
#include <gmock/gmock.h>

#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string every_byte(std::size_t size) {
  std::string bytes(size, 0);
  for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>(i % 257);
  return bytes;
}

TEST(Files, WhatIsWrittenIsReadAndMapped) {
  const ScratchFolder folder;
  for (const std::size_t size : {0, 1, 200'001}) {
    const auto path = folder.path() / std::to_string(size);
    write_all(open_file(path, O_WRONLY | O_CREAT).get(), every_byte(size), "a file");
    EXPECT_TRUE(read_file(path) == every_byte(size));

    const MappedFile mapped(path);
    if (size > 5000) mapped.release(mapped.bytes().subspan(5000));
    EXPECT_TRUE(std::string_view(reinterpret_cast<const char*>(mapped.bytes().data()), mapped.bytes().size()) ==
                every_byte(size));
  }
}

TEST(Files, AnErrorNamesPathReasonAndRemedy) {
  const ScratchFolder folder;
  EXPECT_THAT(error_from(ErrorCode::io, [&] { read_file(folder.path() / "gone"); }), HasSubstr("gone: No such file"));
  EXPECT_THAT(error_from(ErrorCode::io, [&] { read_file(folder.path()); }), HasSubstr("not a folder"));
  if (!std::filesystem::exists("/dev/full")) GTEST_SKIP() << "This system has no device that is always full.";
  EXPECT_THAT(
      error_from(ErrorCode::disk_full, [] { write_all(open_file("/dev/full", O_WRONLY).get(), "x", "out.wav"); }),
      AllOf(HasSubstr("out.wav: No space"), HasSubstr("Free some disk space")));
}

TEST(Descriptor, IsClosedByItsLastOwner) {
  int fd = -1;
  {
    Descriptor last;
    {
      Descriptor first = open_file("/dev/null", O_RDONLY);
      fd = first.get();
      last = std::move(first);
    }
    EXPECT_EQ(::fcntl(fd, F_GETFD), FD_CLOEXEC);
  }
  EXPECT_EQ(::fcntl(fd, F_GETFD), -1);
}

TEST(Error, AnyExceptionGetsACode) {
  EXPECT_EQ(as_error(std::bad_alloc()).code(), ErrorCode::out_of_memory);
  EXPECT_EQ(as_error(Error({.code = ErrorCode::bad_model})).code(), ErrorCode::bad_model);
  EXPECT_EQ(as_error(std::logic_error("odd")).code(), ErrorCode::internal);
  EXPECT_THAT(
      as_error(std::filesystem::filesystem_error("", "dir", std::make_error_code(std::errc::permission_denied))).what(),
      HasSubstr("dir: Permission denied"));
}

}  // namespace
}  // namespace kinevox
