#include "server/openai_body.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "base/wording.h"
#include "hub/hash.h"
#include "request/checks.h"
#include "request/common_fields.h"
#include "server/base64.h"
#include "server/http/failure.h"
#include "server/submission.h"
#include "server/wire.h"

namespace kinevox {
namespace {

http::SpooledFile spool_data_url(const std::string& field, const std::string& url, const Uploads& uploads) {
  const std::optional<std::string> content = from_data_url(url);
  if (!content) {
    throw refusal(field, "The image_url is not a data URL in base64, and a server fetches no other.",
                  "Write it as data:image/png;base64,iVBOR..., or send the file itself.");
  }
  http::SpooledFile file(uploads.spool_folder());
  file.append(*content);
  return file;
}

}  // namespace

OpenAiBody::OpenAiBody(const http::Request& request, std::string file_field, const Services& services)
    : services_(services), file_field_(std::move(file_field)), inputs_(services) {
  if (request.has_form()) {
    read_form(request);
    return;
  }
  nlohmann::json body = request.json();
  idempotency_ = idempotency_of(request, body);
  fields_.emplace(std::move(body));
}

void OpenAiBody::read_form(const http::Request& request) {
  http::Form form = request.form();
  nlohmann::json sent;
  for (const auto& [name, value] : form.fields) sent[name].push_back(value);
  for (const http::FormFile& file : form.files) {
    if (file_field_.empty() || (file.name != file_field_ && file.name != file_field_ + "[]")) {
      throw refusal(printable(file.name), fmt::format("'{}' takes no file here.", printable(file.name)),
                    file_field_.empty() ? "Leave it out." : fmt::format("Send only '{}' as a file.", file_field_));
    }
    if (request.header("Idempotency-Key")) sent[file.name].push_back(sha256_of_file(file.content.path()));
  }
  idempotency_ = idempotency_of(request, sent);
  fields_ = fields_of(form.fields);
  files_ = std::move(form.files);
}

std::optional<std::filesystem::path> OpenAiBody::file(const char* list) {
  std::vector<std::filesystem::path> found;
  found.reserve(files_.size());
  for (const http::FormFile& file : files_) found.push_back(inputs_.add(file.content));
  read_reference(fields(), /*in_brackets=*/true, found);
  std::vector<Fields> objects = list != nullptr ? fields().items(list, 1) : std::vector<Fields>();
  if (std::optional<Fields> object = fields().object(file_field_)) objects.push_back(*std::move(object));
  for (Fields& object : objects) {
    read_reference(object, /*in_brackets=*/false, found);
    object.finish();
  }
  if (found.size() > 1) throw refusal(file_field_, "There is more than one file.", "Send one.");
  return found.empty() ? std::nullopt : std::optional(found.front());
}

// A form spells an object's member as NAME[MEMBER].
void OpenAiBody::read_reference(Fields& fields, bool in_brackets, std::vector<std::filesystem::path>& found) {
  const auto name = [&](const char* member) {
    return in_brackets ? fmt::format("{}[{}]", file_field_, member) : std::string(member);
  };
  for (const char* member : {"id", "file_id"}) {
    const std::optional<std::string> id = fields.word(name(member));
    if (id) found.push_back(find_upload(file_field_.c_str(), *id, inputs_.finder()));
  }
  if (const auto url = fields.get<std::string>(name("image_url"))) {
    found.push_back(inputs_.add(spool_data_url(file_field_, *url, services_.uploads)));
  }
}

void rethrow_renamed(const Error& error, const FieldNames& names) {
  const http::StatusError known = http::as_status_error(error);
  Error::Details details = known.details();
  if (const auto name = names.find(details.field); name != names.end()) details.field = name->second;
  throw http::StatusError(known.status(), known.name(), details, known.headers());
}

std::string file_properties(std::string_view field, std::string_view description, bool form) {
  constexpr const char* kId = R"({"type": "string", "description": "An upload's id, or a succeeded job's."})";
  constexpr const char* kUrl = R"({"type": "string", "description": "A data URL."})";
  if (form) {
    return fmt::format(R"("{0}": {{"type": "string", "format": "binary", "description": "{1}"}},
                          "{0}[id]": {2}, "{0}[file_id]": {2}, "{0}[image_url]": {3})",
                       field, description, kId, kUrl);
  }
  return fmt::format(R"("{0}": {{"type": "object", "description": "{1}",
                                 "properties": {{"id": {2}, "file_id": {2}, "image_url": {3}}}}})",
                     field, description, kId, kUrl);
}

}  // namespace kinevox
