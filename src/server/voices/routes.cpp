#include "server/voices/routes.h"

#include <utility>

#include "base/held_file.h"
#include "jobs/voices/service.h"
#include "jobs/voices/store.h"
#include "request/checks.h"
#include "request/common_fields.h"
#include "server/inputs.h"
#include "server/wire.h"

namespace kinevox::voices {
namespace {

using http::In;
using http::kJson;
using http::Request;
using http::Response;
using Json = nlohmann::ordered_json;

constexpr const char* kBytes = "application/octet-stream";
constexpr const char* kSample = "audio_sample";
constexpr std::int64_t kMaxBodyBytes = kMaxVoiceFileBytes + http::kDefaultBodyBytes;

constexpr const char* kVoice = R"({
  "object": {"const": "audio.voice"},
  "id": {"type": "string", "description": "The name, which is what to send as `voice`."},
  "name": {"type": "string"},
  "created_at": {"type": "integer"},
  "transcript": {"type": ["string", "null"]},
  "description": {"type": ["string", "null"], "description": "From which it was designed."},
  "consent": {"type": ["string", "null"]},
  "duration": {"type": "number", "description": "Of the recording, as are bytes and sha256."},
  "bytes": {"type": "integer"},
  "sha256": {"type": "string"}})";

constexpr const char* kNewVoice = R"({"type": "object", "required": ["name"], "additionalProperties": false,
  "properties": {
    "name": {"type": "string", "minLength": 1, "maxLength": 64},
    "audio_sample": {"type": "string", "format": "binary", "description": "A file, or the id of one from /v1/files."},
    "describe": {"type": "string", "description": "In place of audio_sample: how the voice should sound."},
    "text": {"type": "string", "description": "What the sample says, or what a designed voice is to say."},
    "transcribe": {"type": "boolean",
                   "description": "Whether Whisper must write down a sample with no text. Unset, it does if it can."},
    "consent": {"type": "string", "description": "Kept as a label."},
    "replace": {"type": "boolean", "default": false},
    "model": {"type": "string", "description": "With describe, as are language and seed."},
    "language": {"type": "string"},
    "seed": {"type": "integer", "minimum": 0}}})";

constexpr const char* kImportForm = R"({"type": "object", "required": ["file"], "additionalProperties": false,
  "properties": {"file": {"type": "string", "format": "binary"},
                 "name": {"type": "string", "description": "In place of the file's own."},
                 "replace": {"type": "boolean", "default": false}}})";

Response show(const SavedVoice& voice) {
  Json body = {{"object", "audio.voice"}, {"id", voice.name}};
  body.update(report_of(voice));
  return Response::json(body);
}

// A page's form sends the fields that were left empty too.
Fields filled_fields(const http::Form& form) {
  http::Fields filled = form.fields;
  std::erase_if(filled, [](const http::Field& field) { return is_blank(field.value); });
  return fields_of(filled);
}

std::optional<GivenFile> only_file(const http::Form& form, const char* field) {
  if (form.files.empty()) return std::nullopt;
  const http::FormFile& file = form.files.back();
  if (form.files.size() > 1 || file.name != field) {
    throw refusal(file.name, fmt::format("The form may hold one file, in the field '{}'.", field),
                  fmt::format("Send it as `curl -F {}=@PATH` does.", field));
  }
  return GivenFile{file.content.path(), file.filename.empty() ? "The file" : file.filename, field};
}

SavedVoice design(const Request& request, const Services& services, const NewVoice& wanted, const VoiceDesign& how) {
  ObservedRun observed(services.telemetry, {request.id(), "stream", how.model.value_or("")});
  try {
    const Run run{.id = request.id(), .stop = request.stop(), .events = observed.events({})};
    SavedVoice voice = VoiceService(services.runtime).design(wanted, how, {}, run);
    observed.succeed();
    return voice;
  } catch (const std::exception& exception) {
    observed.fail(exception);
    throw;
  }
}

Response create_voice(const Request& request, const Services& services) {
  const http::Form form = request.has_form() ? request.form() : http::Form();
  Fields fields = request.has_form() ? filled_fields(form) : Fields(request.json());
  const NewVoice wanted{.name = fields.require<std::string>("name"),
                        .text = fields.get<std::string>("text"),
                        .consent = fields.get<std::string>("consent"),
                        .replace = fields.get<bool>("replace").value_or(false),
                        .transcribe = fields.get<bool>("transcribe"),
                        .listener = services.settings.preference.applied_to(ListenerChoice())};
  std::optional<GivenFile> sample = only_file(form, kSample);
  const std::optional<std::string> upload = fields.word(kSample);
  const std::optional<std::string> description = fields.get<std::string>("describe");
  if (sample.has_value() + upload.has_value() + description.has_value() != 1) {
    throw refusal(kSample, "A voice comes either from one recording or from a description.",
                  "Give one of 'audio_sample' and 'describe'.");
  }
  if (description) {
    fields.refuse("transcribe", "A designed voice has the words that it was given to say.", "Leave the field out.");
    const VoiceDesign how{.description = *description,
                          .model = fields.word("model"),
                          .language = fields.word("language"),
                          .seed = fields.get<std::uint64_t>("seed").value_or(random_seed()),
                          .device = services.settings.preference.device,
                          .engine = services.settings.preference.engine};
    fields.finish();
    return show(design(request, services, wanted, how));
  }

  for (const char* name : {"model", "language", "seed"}) {
    fields.refuse(name, fmt::format("'{}' is for 'describe'. A recording is saved for every model.", name),
                  "Leave the field out.");
  }
  fields.finish();
  Inputs inputs(services);
  if (upload) {
    const std::filesystem::path path = find_upload(kSample, *upload, inputs.finder());
    const std::optional<Upload> found = services.uploads.find(*upload);
    sample = {path, found ? found->label.name : *upload, kSample};
  }
  return show(VoiceService(services.runtime).add(wanted, sample.value(), {.id = request.id(), .stop = request.stop()}));
}

Response import_voice(const Request& request, const Services& services) {
  const http::Form form = request.form();
  const std::optional<GivenFile> file = only_file(form, "file");
  if (!file) throw refusal("file", "The form holds no file.", "Send it as `curl -F file=@PATH` does.");
  Fields fields = filled_fields(form);
  const std::optional<std::string> name = fields.get<std::string>("name");
  const bool replace = fields.get<bool>("replace").value_or(false);
  fields.finish();
  return show(VoiceService(services.runtime).import_file(*file, name, replace, request.stop()));
}

Response get_voice(const Request& request) { return show(open_saved_voice(request.parameter("id")).voice); }

Response get_recording(const Request& request) {
  const OpenVoice open = open_saved_voice(request.parameter("id"));
  return Response::file(path_of(open.recording), kBytes).with_filename(open.voice.name + open.voice.extension);
}

Response export_voice(const Request& request) {
  const OpenVoice open = open_saved_voice(request.parameter("id"));
  return Response::text(write_voice_file(open.voice, read_recording(open)), kBytes)
      .with_filename(open.voice.name + kVoiceFileExtension);
}

Response delete_voice(const Request& request) {
  const std::string& id = request.parameter("id");
  remove_voice(id);
  return Response::json(Json{{"id", id}, {"object", "audio.voice"}, {"deleted", true}});
}

}  // namespace

void add_routes(http::Routes& routes, const Services& services) {
  routes.add_schema("SavedVoice", record_schema(kVoice));
  routes.add_schema("NewVoice", kNewVoice);
  const http::Parameter id{"id", In::path, "A saved voice's name, in any case."};
  const http::Answer voice{200, "The voice.", {{kJson, "SavedVoice"}}};
  const http::Answer taken{409, "The name is taken, and `replace` is not set."};
  const http::Answer absent{404, "There is no such saved voice."};
  const http::Answer damaged{409, "The voice is damaged."};

  routes.add({.method = "POST",
              .path = "/v1/audio/voices",
              .id = "createVoice",
              .summary = "Save a voice, from a recording or a description",
              .body = {{http::kMultipart, "NewVoice"}, {kJson, "NewVoice"}},
              .max_body_bytes = kMaxBodyBytes,
              .responses = {voice, {400, "The name, the recording or its transcript cannot serve."}, taken}},
             [&services](const Request& request) { return create_voice(request, services); });

  routes.add({.method = "POST",
              .path = "/v1/audio/voices/import",
              .id = "importVoice",
              .summary = "Save an exported voice",
              .body = {{http::kMultipart, kImportForm}},
              .max_body_bytes = kMaxBodyBytes,
              .responses = {voice, {400, "The file is damaged, or is no voice."}, taken}},
             [&services](const Request& request) { return import_voice(request, services); });

  routes.add({.method = "GET",
              .path = "/v1/audio/voices/{id}",
              .id = "getVoice",
              .summary = "Show a saved voice",
              .parameters = {id},
              .responses = {voice, absent, damaged}},
             get_voice);

  routes.add({.method = "GET",
              .path = "/v1/audio/voices/{id}/recording",
              .id = "getVoiceRecording",
              .summary = "Download a saved voice's recording, as it was given",
              .parameters = {id, {"Range", In::header, "One range of bytes."}},
              .responses = {{200, "Its bytes.", {{kBytes}}}, {206, "A part of them.", {{kBytes}}}, absent, damaged}},
             get_recording);

  routes.add({.method = "GET",
              .path = "/v1/audio/voices/{id}/export",
              .id = "exportVoice",
              .summary = "Download a saved voice as one file",
              .parameters = {id},
              .responses = {{200, "A file to import.", {{kBytes}}}, absent, damaged}},
             export_voice);

  routes.add({.method = "DELETE",
              .path = "/v1/audio/voices/{id}",
              .id = "deleteVoice",
              .summary = "Delete a saved voice",
              .description = "Speech that has begun with it goes on. A job that is still queued with it fails.",
              .parameters = {id},
              .responses = {{200, "It is gone.", {{kJson, "Deletion"}}}, absent}},
             delete_voice);
}

}  // namespace kinevox::voices
