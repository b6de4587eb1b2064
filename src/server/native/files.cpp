#include "base/wording.h"
#include "request/checks.h"
#include "server/inputs.h"
#include "server/native/routes.h"
#include "server/wire.h"

namespace kinevox::native {
namespace {

using http::In;
using http::kJson;
using http::Request;
using http::Response;
using Json = nlohmann::ordered_json;

constexpr PageLimits kPage{.usual = 10'000, .most = 10'000};  // As OpenAI has it.

constexpr const char* kFile = R"({
  "id": {"type": "string"},
  "object": {"const": "file"},
  "bytes": {"type": "integer"},
  "created_at": {"type": "integer"},
  "expires_at": {"type": ["integer", "null"], "description": "Null unless the server has a retention."},
  "filename": {"type": "string"},
  "purpose": {"type": "string"},
  "status": {"const": "processed"}})";

constexpr const char* kFileForm = R"({"type": "object", "required": ["file"], "additionalProperties": false,
  "properties": {"file": {"type": "string", "format": "binary"},
                 "purpose": {"type": "string", "default": "user_data", "description": "Only a label."}}})";

Json file_json(const Upload& upload, const Services& services) {
  const std::optional<double> days = services.settings.queue.retention_days;
  return {{"id", upload.id},
          {"object", "file"},
          {"bytes", upload.bytes},
          {"created_at", static_cast<std::int64_t>(upload.created_at)},
          {"expires_at", days ? Json(static_cast<std::int64_t>(upload.created_at + *days * 86'400)) : Json()},
          {"filename", upload.label.name},
          {"purpose", upload.label.purpose},
          {"status", "processed"}};
}

Error no_such_file(const std::string& id) {
  return Error({.code = ErrorCode::not_found,
                .cause = fmt::format("There is no file '{}'.", printable(id)),
                .remedy = "Use an id from GET /v1/files."});
}

Upload find_file(const Request& request, const Uploads& uploads) {
  if (std::optional<Upload> upload = uploads.find(request.parameter("id"))) return *std::move(upload);
  throw no_such_file(request.parameter("id"));
}

Response create_file(const Request& request, const Services& services) {
  const http::Form form = request.form();
  if (form.files.size() != 1 || form.files.front().name != "file") {
    throw refusal("file", "The form must hold one file, in the field 'file'.", "Send it as `curl -F file=@PATH` does.");
  }
  Fields fields = fields_of(form.fields);
  const http::FormFile& file = form.files.front();
  const UploadLabel label{.name = file.filename, .purpose = fields.word("purpose").value_or("user_data")};
  fields.finish();
  return Response::json(file_json(keep_upload(services.uploads, file.content, label), services));
}

Response list_files(const Request& request, const Services& services) {
  Fields fields = fields_of(request.query());
  PageQuery query = read_page(fields, kPage);
  const std::optional<std::string> purpose = fields.word("purpose");

  const auto limit = static_cast<std::size_t>(std::exchange(query.limit, purpose ? kPage.most : query.limit));
  Page<Upload> found{.has_more = true};
  while (found.has_more && found.items.size() < limit) {
    Page<Upload> page = services.uploads.list(query);
    found.has_more = page.has_more;
    for (Upload& upload : page.items) {
      query.after = upload.id;
      if (!purpose || upload.label.purpose == purpose) found.items.push_back(std::move(upload));
    }
  }
  if (found.items.size() > limit) {
    found.items.resize(limit);
    found.has_more = true;
  }
  return Response::json(page_json(found, [&](const Upload& upload) { return file_json(upload, services); }));
}

Response file_content(const Request& request, const Uploads& uploads) {
  const Upload upload = find_file(request, uploads);
  return Response::file(uploads.path(upload.id), "application/octet-stream").with_filename(upload.label.name);
}

Response delete_file(const Request& request, Uploads& uploads) {
  const std::string& id = request.parameter("id");
  if (!uploads.remove(id)) throw no_such_file(id);
  return Response::json(Json{{"id", id}, {"object", "file"}, {"deleted", true}});
}

}  // namespace

void add_file_routes(http::Routes& routes, const Services& services) {
  routes.add_schema("File", record_schema(kFile));
  routes.add_schema("FileList", page_schema("File"));
  Uploads& uploads = services.uploads;
  const http::Parameter id{"id", In::path, "The file's id."};
  const http::Answer absent{404, "There is no such file."};

  routes.add({.method = "POST",
              .path = "/v1/files",
              .id = "createFile",
              .summary = "Upload a photo, a recording, a clip, a LoRA or embeddings, for jobs to name",
              .body = {{http::kMultipart, kFileForm}},
              .max_body_bytes = kMaxUploadBytes,
              .responses = {{200, "The file, which is on the disk.", {{kJson, "File"}}}, {413, "It is too large."}}},
             [&services](const Request& request) { return create_file(request, services); });

  std::vector<http::Parameter> filters = page_parameters(kPage);
  filters.push_back({"purpose", In::query, "Only the files with this purpose."});
  routes.add({.method = "GET",
              .path = "/v1/files",
              .id = "listFiles",
              .summary = "List files",
              .parameters = std::move(filters),
              .responses = {{200, "A page.", {{kJson, "FileList"}}}}},
             [&services](const Request& request) { return list_files(request, services); });

  routes.add({.method = "GET",
              .path = "/v1/files/{id}",
              .id = "getFile",
              .summary = "Show a file",
              .parameters = {id},
              .responses = {{200, "The file.", {{kJson, "File"}}}, absent}},
             [&services](const Request& request) {
               return Response::json(file_json(find_file(request, services.uploads), services));
             });

  routes.add({.method = "GET",
              .path = "/v1/files/{id}/content",
              .id = "getFileContent",
              .summary = "Download a file",
              .parameters = {id, {"Range", In::header, "One range of bytes."}},
              .responses = {{200, "Its bytes.", {{"application/octet-stream"}}},
                            {206, "A part of them.", {{"application/octet-stream"}}},
                            absent}},
             [&uploads](const Request& request) { return file_content(request, uploads); });

  routes.add({.method = "DELETE",
              .path = "/v1/files/{id}",
              .id = "deleteFile",
              .summary = "Delete a file",
              .description = "Jobs that were accepted with it can still read it.",
              .parameters = {id},
              .responses = {{200, "It is gone.", {{kJson, "Deletion"}}}, absent}},
             [&uploads](const Request& request) { return delete_file(request, uploads); });
}

}  // namespace kinevox::native
