#include "cli/client/video.h"

#include <nlohmann/json.hpp>

#include "cli/video_report.h"
#include "request/video_fields.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

// A request that the server has found good.
class Draft {
 public:
  Draft(const Venue& venue, const ServerClient& server, VideoRequest request) : job_(server) {
    validate(request);
    if (!venue.is_for_server(request.model)) {
      const Runtime runtime = venue.runtime();
      const Models& models = runtime.models();
      const std::string name = request.model.value_or(models.default_video());
      const VideoModel model = models.find_video(name, /*text_encoder=*/!request.embeddings);
      request.model = venue.name_on_server(name, /*on_disk=*/!model.transformer.empty());
      model_ = model.name;
    }
    for (ConditioningImage& image : request.images) image.name = image.path.filename().string();
    fields_ = to_fields(request, [&](const std::filesystem::path& file) {
      return job_.upload(file == request.embeddings ? "embeddings" : "image", file);
    });
    plan_ = as_by_itself(job_.dry_run(fields_).at("plan"));
  }

  RemoteJob& job() { return job_; }
  const Json& fields() const { return fields_; }
  const Json& plan() const { return plan_; }

  Json as_by_itself(Json report) const {
    if (model_) report["model"] = *model_;
    return report;
  }

 private:
  RemoteJob job_;
  std::optional<std::string> model_;
  Json fields_;
  Json plan_;
};

}  // namespace

Json plan_on_server(const Venue& venue, const VideoRequest& request) {
  Json plan;
  venue.offer([&](const ServerClient& server) { plan = Draft(venue, server, request).plan(); });
  return plan;
}

Json make_on_server(const Venue& venue, const VideoRequest& request, OutputFile& file, const std::string& name,
                    StatusLine& status) {
  std::optional<Draft> draft;
  const auto submit = [&](const ServerClient& server) {
    draft.emplace(venue, server, request);
    draft->job().submit(draft->fields());
  };
  if (!venue.offer(submit)) return {};
  print_note(describe(planned_in(draft->plan()).plan));

  Json report;
  RemoteJob& job = draft->job();
  job.collect(status, [&](Json result) {
    if (request.save_embeddings) {
      OutputFile embeddings(*request.save_embeddings);
      job.save_upload(result.at("embeddings"), embeddings.descriptor(), request.save_embeddings->string());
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
