// Looking into an upload or a job's result without downloading it. A worker does the decoding.
#include <semaphore>

#include "jobs/job_table.h"
#include "request/checks.h"
#include "request/reports.h"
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

constexpr int kMostPeaks = 4000;
constexpr int kUsualSide = 640, kLongestSide = 2048;
constexpr double kLatestSeconds = 1e6;
constexpr const char* kForGood = "private, max-age=31536000, immutable";  // An id never names other content.

constexpr const char* kMedia = R"({
  "width": {"type": ["integer", "null"], "description": "As it is shown. Null for a recording."},
  "height": {"type": ["integer", "null"]},
  "fps": {"type": ["number", "null"], "description": "Null unless it is a clip."},
  "duration": {"type": "number", "description": "In seconds. 0 for a photo."},
  "sound": {"type": "boolean"},
  "waveform": {"type": "array", "items": {"type": "number"}, "description": "Peaks from 0 to 1."}})";

// A page asks for many pictures at once, and each may take a large photo's memory.
class Turn {
 public:
  Turn() { free().acquire(); }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { free().release(); }

 private:
  static std::counting_semaphore<>& free() {
    static std::counting_semaphore<> turns(3);
    return turns;
  }
};

std::filesystem::path file_of(const std::string& id, const Services& services) {
  if (!id.starts_with(kJobPrefix)) {
    if (services.uploads.find(id)) return services.uploads.path(id);
    throw Error({.code = ErrorCode::not_found,
                 .cause = "There is no such upload or job.",
                 .remedy = "Use an id from /v1/files or /v1/jobs."});
  }
  const Job job = services.queue.get(id);
  if (!job.file.empty()) return job.file;
  throw Error(
      {.code = ErrorCode::conflict, .cause = "The job has made no file.", .remedy = "Ask once it has succeeded."});
}

// Gives `ask` a worker and the file.
template <class Ask>
Response look_into(const Request& request, const Services& services, const Ask& ask) {
  const std::string& id = request.parameter("id");
  const std::filesystem::path file = file_of(id, services);
  const Turn turn;
  try {
    const WorkerPool::Loan clerk = services.runtime.workers().clerk(kTorch);
    return ask(clerk, file, OrderControl{.stop = request.stop(), .may_kill = false})
        .with_header("Cache-Control", kForGood);
  } catch (const Error& error) {
    Error::Details details = error.details();
    if (const std::size_t at = details.cause.find(file.string()); at != std::string::npos)
      details.cause.replace(at, file.string().size(), id);
    throw Error(details);
  }
}

Json media_json(const MediaInfo& media) {
  Json waveform = Json::array();
  for (const float peak : media.waveform) waveform.push_back(to_millisecond(peak));
  return {{"width", media.size ? Json(media.size->width) : Json()},
          {"height", media.size ? Json(media.size->height) : Json()},
          {"fps", media.fps ? Json(media.fps->value()) : Json()},
          {"duration", media.duration},
          {"sound", media.sound},
          {"waveform", std::move(waveform)}};
}

Response describe(const Request& request, const Services& services) {
  const int peaks = fields_of(request.query()).get<int>("waveform").value_or(0);
  check_range<int>("waveform", peaks, 0, kMostPeaks);
  return look_into(request, services, [&](const auto& clerk, const auto& file, const OrderControl& control) {
    return Response::json(media_json(clerk->describe({file, peaks}, control)));
  });
}

}  // namespace

Response media_picture(const Request& request, const Services& services) {
  Fields fields = fields_of(request.query());
  const double at = fields.get<double>("at").value_or(0);
  const int side = fields.get<int>("size").value_or(kUsualSide);
  check_range<double>("at", at, 0, kLatestSeconds);
  check_range<int>("size", side, 16, kLongestSide);
  return look_into(request, services, [&](const auto& clerk, const auto& file, const OrderControl& control) {
    return Response::text(clerk->still({file, at, side}, control).jpeg, "image/jpeg");
  });
}

void add_media_routes(http::Routes& routes, const Services& services) {
  const http::Parameter id{"id", In::path, "An upload's id, or a job's."};
  const auto answers = [](http::Answer found) {
    return std::vector<http::Answer>{std::move(found),
                                     {400, "The file cannot be read as that."},
                                     {404, "There is no such upload or job."},
                                     {409, "The job has made no file."}};
  };

  routes.add({.method = "GET",
              .path = "/v1/media/{id}",
              .id = "describeMedia",
              .summary = "Show the size, length and waveform of a photo, a clip or a recording",
              .parameters = {id,
                             {"waveform", In::query, "How many peaks to give.",
                              R"({"type": "integer", "minimum": 0, "maximum": 4000, "default": 0})"}},
              .responses = answers({200, "What it holds.", {{kJson, record_schema(kMedia)}}})},
             [&services](const Request& request) { return describe(request, services); });

  routes.add({.method = "GET",
              .path = "/v1/media/{id}/picture",
              .id = "getMediaPicture",
              .summary = "Give a photo, or a frame of a clip, as a small JPEG",
              .parameters = {id,
                             {"at", In::query, "The frame's time, in seconds.",
                              R"({"type": "number", "minimum": 0, "default": 0})"},
                             {"size", In::query, "The most pixels on its longer side.",
                              R"({"type": "integer", "minimum": 16, "maximum": 2048, "default": 640})"}},
              .responses = answers({200, "Upright, and in sRGB.", {{"image/jpeg"}}})},
             [&services](const Request& request) { return media_picture(request, services); });
}

}  // namespace kinevox::native
