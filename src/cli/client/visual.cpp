#include "cli/client/visual.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/client/speech.h"
#include "cli/visual/report.h"
#include "request/cloud.h"
#include "request/image_fields.h"
#include "request/image_rules.h"
#include "request/talk_fields.h"
#include "request/video_fields.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

// The server knows a file only by its id.
void keep_file_names(VideoRequest& request) {
  const auto keep = [](auto& input) { input.name = input.path.filename().string(); };
  std::ranges::for_each(request.images, keep);
  std::ranges::for_each(request.loras, keep);
  if (request.control && request.control->lora) keep(*request.control->lora);
}

// A request that the server has found good, with the models that the command would choose by itself.
class VisualDraft {
 public:
  VisualDraft(const Venue& venue, const ServerClient& server, VisualRequest request) : venue_(venue), job_(server) {
    const std::vector<InputFile> inputs = inputs_of(request);
    const auto upload = [&](const fs::path& file) {
      return job_.upload(std::string(std::ranges::find(inputs, file, &InputFile::path)->field), file);
    };
    std::visit([&](auto& typed) { prepare(typed); }, request);
    fields_ = std::visit([&](const auto& typed) { return to_fields(typed, upload); }, request);
    plan_ = as_by_itself(job_.dry_run(fields_).at("plan"));
  }

  RemoteJob& job() { return job_; }
  const Json& fields() const { return fields_; }
  const Json& plan() const { return plan_; }
  const SpeechOnServer& speech() const { return speech_; }

  Json as_by_itself(Json report) const {
    if (model_) report["model"] = *model_;
    if (report.contains("speech")) speech_.use_own_names(report["speech"]);
    if (report.contains("speech_model")) speech_.use_own_name(report["speech_model"]);
    return report;
  }

 private:
  // Validating first spares an upload for a mistake.
  void prepare(VideoRequest& request) {
    validate(request);
    name_model(request);
  }

  void prepare(TalkRequest& request) {
    if (request.speech) speech_ = SpeechOnServer(venue_, *request.speech);
    name_model(request.video);
  }

  void prepare(ImageRequest& request) {
    validate(request);
    if (venue_.is_for_server(request.model)) return;
    const Runtime runtime = venue_.runtime();
    const std::string name = request.model.value_or(runtime.models().default_image());
    const ImageModel model = runtime.models().find_image(name);
    request.model = venue_.name_on_server(name, /*on_disk=*/!model.folder.empty());
    model_ = model.name;
  }

  void name_model(VideoRequest& request) {
    if (is_for_cloud(request)) return;
    keep_file_names(request);
    if (venue_.is_for_server(request.model)) return;
    const Runtime runtime = venue_.runtime();
    const std::string name = request.model.value_or(runtime.models().default_video());
    const VideoModel model = runtime.models().find_video(name, needs_of(request));
    request.model = venue_.name_on_server(name, /*on_disk=*/!model.transformer.empty());
    model_ = model.name;
  }

  const Venue& venue_;
  RemoteJob job_;
  std::optional<std::string> model_;
  SpeechOnServer speech_;
  Json fields_;
  Json plan_;
};

}  // namespace

Json plan_on_server(const Venue& venue, const VisualRequest& request) {
  Json plan;
  venue.offer([&](const ServerClient& server) { plan = VisualDraft(venue, server, request).plan(); });
  return plan;
}

Json make_on_server(const Venue& venue, const VisualRequest& request, OutputFile& file, const std::string& name,
                    StatusLine& status) {
  // A submission that fails may still have made a job, so a paid one must not then be done here as well.
  const bool is_paid = clip_in(request) != nullptr && is_for_cloud(*clip_in(request));
  std::optional<VisualDraft> draft;
  const auto submit = [&](const ServerClient& server) {
    draft.emplace(venue, server, request);
    if (!is_paid) draft->job().submit(draft->fields());
  };
  if (!venue.offer(submit)) return {};
  if (is_paid) draft->job().submit(draft->fields());
  draft->speech().show_note();
  print_note(describe_plan(draft->plan()));

  Json report;
  RemoteJob& job = draft->job();
  job.collect(status, [&](Json result) {
    if (const std::optional<fs::path> path = saved_embeddings(request)) {
      OutputFile embeddings(*path);
      job.save_upload(result.at("embeddings"), embeddings.descriptor(), path->string());
      embeddings.commit();
      result.erase("embeddings");
    }
    job.save_content(file.descriptor(), name);
    report = {{"output", file.commit().string()}};
    report.update(draft->as_by_itself(std::move(result)));
  });
  return report;
}

}  // namespace kinevox
