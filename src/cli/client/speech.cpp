#include "cli/client/speech.h"

#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "jobs/speech_choice.h"
#include "jobs/voices/voiced_request.h"
#include "request/speech_fields.h"
#include "server/base64.h"
#include "server/submission.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

bool is_stream(int descriptor) {
  struct stat status {};
  return ::fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode);
}

bool is_piper(const ListedModel& model) { return model.kind.variant == ModelKind::Variant::piper; }

// A request as the server is to have it: with the model that the command would choose by itself.
class Draft {
 public:
  Draft(const Venue& venue, const ServerClient& server, SpeechRequest request) : job_(server) {
    validate(request);
    if (!venue.is_for_server(request.model ? request.model : request.voice)) {
      const Runtime runtime = venue.runtime();
      const auto choose = [&](const SpeechRequest& plain) { return choose_speech(runtime.models(), plain); };
      const ListedModel& model = choice_.emplace(VoicedRequest(runtime.models(), request).run(choose)).model;
      request.model = venue.name_on_server(model.name, model.state == ListedModel::State::ready);
      if (is_piper(model)) request.voice.reset();  // It is the model itself.
    }
    fields_ = to_fields(request, [&](const std::filesystem::path& file) { return job_.upload("ref_audio", file); });
  }

  RemoteJob& job() { return job_; }
  const Json& fields() const { return fields_; }

  void show_note() const {
    if (choice_ && !choice_->note.empty()) print_note(choice_->note);
  }

  // A folder goes by its path, and not by the server's name for it.
  Json report(const std::string& output, const Json& result) const {
    Json report = {{"output", output}};
    report.update(result);
    if (choice_ && fields_.at("model") != choice_->model.name) {
      report["model"] = choice_->model.name;
      if (is_piper(choice_->model)) report["voice"] = choice_->model.name;
    }
    return report;
  }

 private:
  RemoteJob job_;
  std::optional<SpeechChoice> choice_;
  Json fields_;
};

Json say_as_job(const Venue& venue, const SpeechRequest& request, SayOutput& output, StatusLine& status) {
  std::optional<Draft> draft;
  const auto submit = [&](const ServerClient& server) {
    draft.emplace(venue, server, request);
    draft->job().submit(draft->fields());
  };
  if (!venue.offer(submit)) return {};
  draft->show_note();

  Json report;
  draft->job().collect(status, [&](const Json& result) {
    draft->job().save_content(output.destination().descriptor, output.destination().name);
    report = draft->report(output.commit(), result);
  });
  return report;
}

// For POST /v1/audio/speech, whose events end with the result.
Json stream_fields(const Draft& draft) {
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
    Draft draft(venue, server, request);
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

Json say_on_server(const Venue& venue, const SpeechRequest& request, SayOutput& output, StatusLine& status) {
  return is_stream(output.destination().descriptor) ? say_as_stream(venue, request, output)
                                                    : say_as_job(venue, request, output, status);
}

}  // namespace kinevox
