#include "base/error.h"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <new>
#include <system_error>
#include <utility>

namespace kinevox {
namespace {

constexpr std::array<std::string_view, 15> kCodeNames = {
    "invalid_request",   "model_not_found", "not_found", "conflict",  "too_large",   "busy",
    "bad_model",         "download_failed", "io",        "disk_full", "unavailable", "out_of_memory",
    "generation_failed", "cancelled",       "internal"};
static_assert(kCodeNames.size() == static_cast<std::size_t>(ErrorCode::internal) + 1);

std::string remedy_for(int error_number) {
  switch (error_number) {
    case ENOSPC:
    case EDQUOT:
      return "Free some disk space and try again.";
    case EACCES:
    case EPERM:
    case EROFS:
      return "Check its permissions, or use another place.";
    case EISDIR:
      return "Name a file, not a folder.";
    default:
      return "Check the path and try again.";
  }
}

Error system_failure(int error_number, std::string_view action, std::string_view path) {
  return Error({.code = error_number == ENOSPC || error_number == EDQUOT ? ErrorCode::disk_full : ErrorCode::io,
                .cause = fmt::format("Cannot {} {}: {}.", action, path, std::generic_category().message(error_number)),
                .remedy = remedy_for(error_number)});
}

}  // namespace

std::string_view to_string(ErrorCode code) { return kCodeNames.at(static_cast<std::size_t>(code)); }

ErrorCode parse_error_code(std::string_view name) {
  for (std::size_t i = 0; i < kCodeNames.size(); ++i) {
    if (kCodeNames[i] == name) return static_cast<ErrorCode>(i);
  }
  return ErrorCode::internal;
}

Error::Error(Details details)
    : std::runtime_error(details.remedy.empty() ? details.cause : details.cause + " " + details.remedy),
      details_(std::move(details)) {}

Error bad_model_file(std::string_view file, std::string_view problem) {
  return Error({.code = ErrorCode::bad_model,
                .field = "model",
                .cause = fmt::format(
                    "{} {}; get the model again (`kinevox pull NAME` repairs one from the hub) or choose another.",
                    file, problem)});
}

Error io_error(std::string_view action, std::string_view path) { return system_failure(errno, action, path); }

Error as_error(const std::exception& exception) {
  if (const auto* error = dynamic_cast<const Error*>(&exception)) return *error;
  if (const auto* error = dynamic_cast<const std::filesystem::filesystem_error*>(&exception)) {
    return system_failure(error->code().value(), "use", error->path1().string());
  }
  if (dynamic_cast<const std::bad_alloc*>(&exception) != nullptr) {
    return Error({.code = ErrorCode::out_of_memory,
                  .cause = "The machine ran out of memory.",
                  .remedy = "Close other programs, or use a smaller model."});
  }
  return Error({.code = ErrorCode::internal,
                .cause = fmt::format("Kinevox failed unexpectedly: {}", exception.what()),
                .remedy = "Please report this, with the command that caused it."});
}

}  // namespace kinevox
