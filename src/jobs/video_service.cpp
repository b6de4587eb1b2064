#include "jobs/video_service.h"

#include <unistd.h>

#include "jobs/worker.h"
#include "request/checks.h"

namespace kinevox {
namespace {

void check(const VideoRequest& request) {
  validate(request);
  check_engine(request.engine);
  for (const ConditioningImage& image : request.images) {
    const std::string file = image.path.string();
    if (::access(file.c_str(), R_OK) != 0) {
      Error::Details details = blame("image", io_error("read", file)).details();
      if (file.find('@') != std::string::npos)
        details.remedy += " A frame and a strength look like photo.jpg@last:0.8.";
      throw Error(details);
    }
    // It is read once for the plan and once for the clip.
    if (!std::filesystem::is_regular_file(file))
      throw refusal("image", file + " is not a file.", "Name a picture's file.");
  }
}

std::string model_name(const VideoRequest& request) { return request.model.value_or(std::string(kDefaultVideoModel)); }

VideoOutline outline_of(const VideoRequest& request, const Hub& hub, Worker& worker) {
  const VideoModel model = hub.find_video(model_name(request), /*text_encoder=*/!request.embeddings);
  return {.model = model.name, .on_disk = !model.transformer.empty(), .planned = worker.plan({request, model})};
}

}  // namespace

VideoOutline VideoService::outline(const VideoRequest& request) const {
  check(request);
  Worker worker(worker_program_);
  return outline_of(request, hub_, worker);
}

VideoResult VideoService::make(const VideoRequest& request, int output, const std::string& output_name,
                               const VideoJobEvents& events) const {
  check(request);
  Worker worker(worker_program_);
  events.planned(outline_of(request, hub_, worker));
  const VideoModel model = hub_.get_video(model_name(request), /*text_encoder=*/!request.embeddings);
  return worker.make_video({request, model, output_name}, output, events.video);
}

}  // namespace kinevox
