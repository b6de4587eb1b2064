#include "cli/client/speech.h"

#include <nlohmann/json.hpp>

#include "jobs/voices/voiced_request.h"
#include "request/book_fields.h"
#include "server/base64.h"
#include "server/submission.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

bool is_piper(const ListedModel& model) { return model.kind.variant == ModelKind::Variant::piper; }

// A request as the server is to have it.
class SpeechDraft {
 public:
  SpeechDraft(const Venue& venue, const ServerClient& server, BookRequest request) : job_(server) {
    SpeechRequest& speech = request.speech;
    // A document's words choose the model, unless the user has, and only a worker can read them.
    if (!request.document) {
      model_ = SpeechOnServer(venue, speech);
    } else if (speech.model || speech.voice) {
      speech.text = "Words.";
      model_ = SpeechOnServer(venue, speech);
    }
    fields_ = to_fields(request, [&](const std::filesystem::path& file) {
      return job_.upload(file == request.document ? "file" : "ref_audio", file);
    });
  }

  RemoteJob& job() { return job_; }
  const Json& fields() const { return fields_; }
  void show_note() const { model_.show_note(); }

  Json report(const std::string& output, const Json& result) const {
    Json report = {{"output", output}};
    report.update(result);
    model_.use_own_names(report);
    return report;
  }

 private:
  RemoteJob job_;
  SpeechOnServer model_;
  Json fields_;
};

Json say_as_job(const Venue& venue, const BookRequest& request, SayOutput& output, SayCaptions& captions,
                StatusLine& status) {
  std::optional<SpeechDraft> draft;
  const auto submit = [&](const ServerClient& server) {
    draft.emplace(venue, server, request);
    draft->job().submit(draft->fields());
  };
  if (!venue.offer(submit)) return {};
  draft->show_note();

  Json report;
  draft->job().collect(status, [&](const Json& result) {
    draft->job().save_content(output.destination().descriptor, output.destination().name);
    captions.write([&](CaptionFormat format, CaptionUnit unit, int descriptor, const std::string& name) {
      const std::string route = fmt::format("/captions?format={}&by={}", to_string(format), to_string(unit));
      draft->job().save_content(descriptor, name, route);
    });
    report = draft->report(output.commit(), result);
    captions.commit(report);
  });
  return report;
}

// For POST /v1/audio/speech, whose events end with the result.
Json stream_fields(const SpeechDraft& draft) {
  Json fields = draft.fields();
  fields.update({{"input", fields["text"]},
                 {"response_format", fields["format"]},
                 {"stream_format", "sse"},
                 {"job_defaults", true}});
  for (const char* name : {"kind", "text", "format"}) fields.erase(name);
  return fields;
}

// Leaving is what cancels a stream. It is no job, and ends with the server.
Json say_as_stream(const Venue& venue, const SpeechRequest& request, SayOutput& output) {
  Json report;
  std::exception_ptr late_failure;  // Once audio has gone out, the command cannot start again by itself.
  venue.offer([&](const ServerClient& server) {
    SpeechDraft draft(venue, server, {.speech = request});
    bool begun = false;
    const auto handle = [&](const Json& event) {
      if (event.contains("error")) throw error_from(event.at("error"));
      if (!std::exchange(begun, true)) draft.show_note();
      if (event.at("type") == "speech.audio.delta") {
        const std::string audio = from_base64(event.at("audio").get<std::string>()).value();
        write_all(output.destination().descriptor, audio, output.destination().name);
      } else if (event.at("type") == "speech.audio.done") {
        for (const Json& warning : event.at("warnings")) print_warning(warning);
        report = draft.report(output.commit(), event.at("result"));
      }
    };
    try {
      server.listen({.method = "POST", .path = "/v1/audio/speech", .json = to_text(stream_fields(draft))}, handle);
      if (report.is_null()) throw Error({.code = ErrorCode::unavailable, .cause = "The server broke off the speech."});
    } catch (const Error&) {
      if (!begun) throw;
      late_failure = std::current_exception();
    }
  });
  if (late_failure) std::rethrow_exception(late_failure);
  return report;
}

}  // namespace

SpeechOnServer::SpeechOnServer(const Venue& venue, SpeechRequest& request) {
  validate(request);
  if (venue.is_for_server(request.model ? request.model : request.voice)) return;
  const Runtime runtime = venue.runtime();
  const auto choose = [&](const SpeechRequest& plain) { return choose_speech(runtime.models(), plain); };
  const ListedModel& model = choice_.emplace(VoicedRequest(runtime.models(), request).run(choose)).model;
  request.model = venue.name_on_server(model.name, model.state == ListedModel::State::ready);
  server_name_ = *request.model;
  renamed_ = request.model != model.name;
  if (is_piper(model)) request.voice.reset();  // It is the model itself.
}

void SpeechOnServer::show_note() const {
  if (choice_ && !choice_->note.empty()) print_note(choice_->note);
}

void SpeechOnServer::use_own_names(Json& result) const {
  if (renamed_ && result["model"] != server_name_) return;  // A script's cast may leave the narrator no line.
  use_own_name(result["model"]);
  if (choice_ && is_piper(choice_->model)) use_own_name(result["voice"]);
}

void SpeechOnServer::use_own_name(Json& model) const {
  if (renamed_) model = choice_->model.name;
}

Json say_on_server(const Venue& venue, const BookRequest& request, SayOutput& output, SayCaptions& captions,
                   StatusLine& status) {
  return output.is_stream() && request.lines == false ? say_as_stream(venue, request.speech, output)
                                                      : say_as_job(venue, request, output, captions, status);
}

}  // namespace kinevox
