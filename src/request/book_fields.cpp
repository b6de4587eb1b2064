#include "request/book_fields.h"

#include "request/common_fields.h"
#include "request/speech_fields.h"

namespace kinevox {
namespace {

// A switch with no default, which no_`name` may also set.
std::optional<bool> read_switch(Fields& fields, const std::string& name) {
  const bool on = fields.on_by_default(name);
  return fields.get<bool>(name) || !on ? std::optional(on) : std::nullopt;
}

}  // namespace

BookRequest read_book_request(Fields& fields, const PathOfUpload& path_of) {
  BookRequest request{.speech = read_speech_request(fields, path_of),
                      .seeded = fields.get<std::uint64_t>("seed").has_value(),
                      .lines = read_switch(fields, "lines"),
                      .document = read_upload(fields, "document", path_of),
                      .text_format = fields.word("text_format", parse_book_format),
                      .verify = read_switch(fields, "verify"),
                      .verify_model = fields.word("verify_model"),
                      .takes = fields.get<int>("takes")};
  for (Fields& role : fields.items("cast", kMaxRoles)) {
    role.refuse("cast", "Each member of the cast is an object.", R"(Write {"speaker": NAME, "voice": VOICE}.)");
    request.cast.push_back({role.word("speaker").value_or(""), role.word("voice").value_or("")});
    role.finish();
  }
  for (Fields& edit : fields.items("edits", kMaxEdits)) {
    edit.refuse("edits", "Each edit is an object.", R"(Write {"index": LINE, "text": TEXT}.)");
    request.edits.push_back(
        {edit.require<int>("index"), edit.get<std::string>("text"), edit.get<int>("round").value_or(0)});
    edit.finish();
  }
  return request;
}

nlohmann::ordered_json to_fields(const BookRequest& request, const UploadOfPath& upload_of) {
  nlohmann::ordered_json fields = to_fields(request.speech, upload_of);
  if (!request.seeded) fields.erase("seed");
  if (request.lines) fields["lines"] = *request.lines;
  if (request.document) {
    fields.erase("text");
    fields["document"] = upload_of(*request.document);
  }
  if (request.text_format) fields["text_format"] = to_string(*request.text_format);
  for (const auto& [speaker, voice] : request.cast) fields["cast"].push_back({{"speaker", speaker}, {"voice", voice}});
  if (request.verify) fields["verify"] = *request.verify;
  if (request.verify_model) fields["verify_model"] = *request.verify_model;
  if (request.takes) fields["takes"] = *request.takes;
  for (const LineEdit& edit : request.edits) {
    nlohmann::ordered_json item = {{"index", edit.index}, {"round", edit.round}};
    if (edit.text) item["text"] = *edit.text;
    fields["edits"].push_back(std::move(item));
  }
  return fields;
}

}  // namespace kinevox
