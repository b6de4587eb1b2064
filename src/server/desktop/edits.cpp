// POST /api/retake and /api/extend.
#include <algorithm>
#include <cmath>

#include "request/checks.h"
#include "request/video_limits.h"
#include "server/desktop/clips.h"

namespace kinevox::desktop {
namespace {

constexpr double kShortestSeconds = 2, kLongestExtension = 20;

// The model works at the nearest of our resolutions. The result keeps the source's size.
VideoRequest read_edit(Fields& fields) {
  VideoRequest request{.prompt = text_of(fields, "prompt").value_or("")};
  one_of(fields, "model", {"pro"});
  if (std::optional<Fields> size = fields.object("resolution")) {
    const double side = std::min(size->require<int>("width"), size->require<int>("height"));
    request.resolution =
        std::ranges::min(kResolutions, {}, [&](const Resolution& each) { return std::abs(each.name - side); }).name;
  }
  return request;
}

VideoRequest read_retake(Fields& fields) {
  using enum Retake::Tracks;
  VideoRequest request = read_edit(fields);
  const auto mode = one_of(fields, "mode", {"replace_audio_and_video", "replace_video", "replace_audio"});
  const auto start = fields.require<double>("start_time"), seconds = fields.require<double>("duration");
  request.retake = {.clip = fields.require<std::string>("video_path"),
                    .start = start,
                    .end = start + seconds,
                    .tracks = mode == "replace_video"   ? picture
                              : mode == "replace_audio" ? sound
                                                        : both};
  if (seconds >= kShortestSeconds) return request;
  throw failure(400, "", fmt::format("A retake lasts at least {} seconds.", kShortestSeconds), "Select more.");
}

VideoRequest read_extension(Fields& fields) {
  using enum Extension::Side;
  VideoRequest request = read_edit(fields);
  request.extension = {.clip = fields.require<std::string>("video_path"),
                       .at = one_of(fields, "mode", {"end", "start"}) == "start" ? start : end};
  const double seconds = request.seconds.emplace(fields.require<double>("duration"));
  if (seconds >= kShortestSeconds && seconds <= kLongestExtension) return request;
  throw failure(seconds > 0 ? 400 : 422, "", fmt::format("A clip cannot be extended by {} seconds.", seconds),
                fmt::format("Use {} to {}.", kShortestSeconds, kLongestExtension));
}

Json edit(const http::Request& request, VideoRequest asked, const Backend& backend) {
  const Choices choices = backend.choices();
  if (choices.cloud_video) {
    asked.engine = kCloud;
    asked.model = cloud_model("pro").name;
    asked.resolution.reset();
  } else {
    make_local(asked, require_install(backend, choices), choices, 400);
    asked.seed = backend.seed(choices);
    if (asked.prompt.empty()) asked.prompt = kPlainPrompt;
  }
  const std::string kind(kind_of(asked));
  return clip_answer(backend.slot.make(kind, prepare_as_given(std::move(asked), backend.services), request.stop()));
}

}  // namespace

void add_edit_routes(http::Routes& routes, const Backend& backend) {
  serve(routes, operation("POST", "/api/retake"),
        [&](const http::Request& request) { return edit(request, read_body(request, read_retake), backend); });
  serve(routes, operation("POST", "/api/extend"),
        [&](const http::Request& request) { return edit(request, read_body(request, read_extension), backend); });
}

}  // namespace kinevox::desktop
