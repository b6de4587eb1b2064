// The one exception that Kinevox throws on purpose. Programs read its code; people read its cause and remedy.
#pragma once

#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>

namespace kinevox {

enum class ErrorCode {
  invalid_request,    // The caller asked for something that cannot be done as asked.
  model_not_found,    // No such model or voice, here or on the hub.
  not_found,          // No such job, file or other stored thing.
  conflict,           // It cannot be done in the state that the thing is in.
  too_large,          // The input is past a limit on its size.
  busy,               // There is no room for more work now; there will be later.
  bad_model,          // A model file is damaged, incomplete or of the wrong kind.
  download_failed,    // The hub or the network refused or broke off.
  io,                 // A local file could not be read or written.
  disk_full,          // A write found no space, or no quota, left.
  unavailable,        // This machine or build lacks a device or a library.
  out_of_memory,      //
  generation_failed,  // The model ran, and what it made is not a result.
  cancelled,          //
  internal,           // Our own mistake, or a crash.
};

std::string_view to_string(ErrorCode code);

// The inverse of to_string. An unknown name is `internal`.
ErrorCode parse_error_code(std::string_view name);

class Error : public std::runtime_error {
 public:
  struct Details {
    ErrorCode code = ErrorCode::internal;
    std::string field;   // The request's field at fault, in snake_case, if there is one.
    std::string cause;   // A whole sentence.
    std::string remedy;  // A whole sentence.
  };

  explicit Error(Details details);

  const Details& details() const { return details_; }
  ErrorCode code() const { return details_.code; }

 private:
  Details details_;
};

// A bad_model error in one sentence: "FILE PROBLEM; REMEDY." `problem` starts with a verb, such as "is cut short".
Error bad_model_file(std::string_view file, std::string_view problem);

// An io error from errno: "Cannot ACTION PATH: REASON.", with the remedy that suits the reason. A full
// disk or quota is disk_full instead.
Error io_error(std::string_view action, std::string_view path);

// Any exception as an Error, for the places that report one.
Error as_error(const std::exception& exception);

}  // namespace kinevox
