#include "jobs/cloud/clip.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "hub/hash.h"
#include "hub/stop.h"
#include "jobs/cloud/outline.h"
#include "jobs/cloud/receipt.h"
#include "jobs/private_files.h"
#include "request/cloud.h"
#include "request/video_words.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using OrderedJson = nlohmann::ordered_json;

constexpr int kLargestPhotoSide = 4096;

std::string_view view_of(const MappedFile& file) {
  return {reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size()};
}

std::string_view path_of(const VideoRequest& request) {
  if (request.retake) return "/v1/retake";
  if (request.extension) return "/v2/extend";
  if (request.audio) return "/v1/audio-to-video";
  return request.images.empty() ? "/v1/text-to-video" : "/v1/image-to-video";
}

const char* mode_of(Retake::Tracks tracks) {
  if (tracks == Retake::Tracks::both) return "replace_audio_and_video";
  return tracks == Retake::Tracks::picture ? "replace_video" : "replace_audio";
}

// All but the files.
OrderedJson body_of(const VideoRequest& request, const VideoFormat& format) {
  const CloudClip clip = resolve_for_cloud(request);
  OrderedJson body = {{"model", clip.model->id}};
  if (!request.prompt.empty()) body["prompt"] = request.prompt;
  if (const auto& retake = request.retake) {
    const double duration = std::round((retake->end - retake->start) * 1e6) / 1e6;
    body.update({{"start_time", retake->start}, {"duration", duration}, {"mode", mode_of(retake->tracks)}});
  } else if (request.extension) {
    body.update({{"duration", clip.seconds.value()}, {"mode", to_string(request.extension->at)}});
  } else {
    body["resolution"] = fmt::format("{}x{}", format.width, format.height);
    if (request.audio) return body;
    body.update({{"duration", clip.seconds ? OrderedJson(*clip.seconds) : OrderedJson()},
                 {"fps", 1.0 * clip.fps},
                 {"generate_audio", request.sound}});
    if (request.camera_motion) body["camera_motion"] = *request.camera_motion;
  }
  return body;
}

std::string digest_of(const VideoRequest& request, const OrderedJson& body, const HubSettings& settings) {
  std::string identity = fmt::format("{}{} {}", settings.ltx_endpoint, path_of(request), body.dump());
  for (const InputFile& input : input_files(request)) identity += " " + file_stamp(input.path);
  return sha256(identity).substr(0, 32);
}

class CloudJob {
 public:
  CloudJob(Runtime& runtime, const VideoRequest& request, CloudReceipt& receipt, const VideoEvents& events,
           const Run& run)
      : runtime_(runtime),
        request_(request),
        receipt_(receipt),
        events_(events),
        run_(run),
        cloud_(runtime.models().hub().settings(), {.notice = run.events.notice, .stop = run.stop}) {}

  // Takes each step that the receipt lacks.
  void fetch_clip(OrderedJson body) {
    if (receipt_.can_resume()) {
      run_.events.notice("This clip was ordered from the LTX cloud before, so it is fetched and not ordered again.");
    } else if (receipt_.is_sent()) {
      throw unanswered_request("Kinevox was stopped while it waited for the LTX cloud to answer this request.");
    } else {
      order(std::move(body));
    }
    if (receipt_.has_clip()) return;
    auto [id, url] = receipt_.ticket();
    if (url.empty()) {  // A link expires, so it is asked for anew on each run.
      begin(VideoPhase::waiting_for_cloud);
      url = cloud_.wait_for(path_of(request_), id);
    }
    cloud_.download(url, sink());
    receipt_.mark_clip_whole();
  }

  MediaInfo describe_clip() const {
    try {
      const MediaInfo info = clerk()->describe({receipt_.clip()}, {.stop = run_.stop, .may_kill = false});
      if (info.fps) return info;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::invalid_request) throw;
    }
    throw unanswered_request("What the LTX cloud sent is not a clip that can be played.");
  }

 private:
  void order(OrderedJson body) {
    for (const InputFile& input : input_files(request_)) {
      begin(VideoPhase::uploading);
      if (input.field == "image") {
        // Upright and in sRGB, whatever its format, and without the place where it was taken.
        const StillOrder photo{.file = input.path, .longest_side = kLargestPhotoSide};
        body["image_uri"] = cloud_.upload(clerk()->still(photo, {.stop = run_.stop, .may_kill = false}).jpeg);
      } else {
        body[input.field == "audio" ? "audio_uri" : "video_uri"] = cloud_.upload(view_of(MappedFile(input.path)));
      }
    }
    begin(VideoPhase::waiting_for_cloud);
    check_stop(run_.stop);
    receipt_.mark_sent();
    const LtxCloud::Ticket ticket = cloud_.order(path_of(request_), body, sink());
    if (ticket.id.empty() && ticket.url.empty()) return receipt_.mark_clip_whole();
    receipt_.note(ticket);
  }

  LtxCloud::Sink sink() {
    return {.begin =
                [this] {
                  begin(VideoPhase::downloading);
                  clip_ = new_private_file(receipt_.clip());
                },
            .append = [this](std::string_view bytes) { write_all(clip_.get(), bytes, "the cloud's clip"); }};
  }

  // The service tells nothing of its progress.
  void begin(VideoPhase phase) const { events_.progress({.phase = phase, .total = 0}); }

  WorkerPool::Loan clerk() const { return runtime_.workers().clerk(kTorch); }

  Runtime& runtime_;
  const VideoRequest& request_;
  CloudReceipt& receipt_;
  const VideoEvents& events_;
  const Run& run_;
  LtxCloud cloud_;
  Descriptor clip_;
};

}  // namespace

VideoResult make_in_cloud(Runtime& runtime, const VideoRequest& request, const VideoOutline& outline, int output,
                          const std::string& output_name, const VideoJobEvents& events, const Run& run) {
  const OrderedJson body = body_of(request, outline.planned.format);
  const bool is_command = run.kept_folder.empty();
  CloudReceipt receipt =
      is_command ? CloudReceipt::of_command(data_folder(), digest_of(request, body, runtime.models().hub().settings()))
                 : CloudReceipt(run.kept_folder);
  try {
    CloudJob job(runtime, request, receipt, events.video, run);
    job.fetch_clip(body);
    const MediaInfo clip = job.describe_clip();
    write_all(output, view_of(MappedFile(receipt.clip())), output_name);
    events.delivered();
    if (is_command) receipt.discard();
    const VideoFormat format = format_of(clip);
    return {.model = outline.model,
            .planned = {.format = format, .window = format},
            .sound = clip.sound,
            .prompt_encoded = false};
  } catch (const Error& error) {
    if (!is_command) throw;
    if (!receipt.can_resume() || error.code() == ErrorCode::generation_failed) {
      receipt.discard();
      throw;
    }
    Error::Details details = error.details();
    details.remedy += fmt::format(" The same command will then fetch the clip. To order another, first delete {}.",
                                  receipt.clip().parent_path().string());
    throw Error(details);
  }
}

}  // namespace kinevox
