// What OpenAI's routes for videos and images share: a body that is a form or JSON, with one file that may come in
// several ways.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/http/request.h"
#include "server/inputs.h"
#include "server/services.h"

namespace kinevox {

class OpenAiBody {
 public:
  // `file_field` is the one that may be a file. Empty if there is none.
  OpenAiBody(const http::Request& request, std::string file_field, const Services& services);

  Fields& fields() { return *fields_; }
  Inputs& inputs() { return inputs_; }
  const std::optional<Idempotency>& idempotency() const { return idempotency_; }

  // The file: a part of the form, or an object with an `id`, a `file_id` or an `image_url`. `list` names a field that
  // may hold a list of such objects. More than one file is refused.
  std::optional<std::filesystem::path> file(const char* list = nullptr);

 private:
  void read_form(const http::Request& request);
  void read_reference(Fields& fields, bool in_brackets, std::vector<std::filesystem::path>& found);

  const Services& services_;
  std::string file_field_;
  Inputs inputs_;
  std::optional<Fields> fields_;
  std::vector<http::FormFile> files_;
  std::optional<Idempotency> idempotency_;
};

// From a job's fields to the names that the client gave them.
using FieldNames = std::map<std::string, std::string>;

// Throws `error` again, with the client's name for its field.
[[noreturn]] void rethrow_renamed(const Error& error, const FieldNames& names);

// The schema of a body whose file is `field`, as properties in JSON text.
std::string file_properties(std::string_view field, std::string_view description, bool form);

}  // namespace kinevox
