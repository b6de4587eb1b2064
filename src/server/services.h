// What a dialect works with. Each dialect is a folder with one function that server.cpp calls:
//
//   void add_routes(http::Routes& routes, const Services& services);
//
// `services` outlives the routes, and all of it is thread-safe.
#pragma once

#include "jobs/image_service.h"
#include "jobs/queue.h"
#include "jobs/runtime.h"
#include "jobs/speech_service.h"
#include "jobs/talk_service.h"
#include "jobs/telemetry.h"
#include "jobs/uploads.h"
#include "jobs/video_service.h"
#include "server/metrics.h"
#include "server/settings.h"

namespace kinevox {

namespace cluster {
class Dispatcher;
}

struct Services {
  const ServerSettings& settings;
  Runtime& runtime;
  const SpeechService& speech;
  const VideoService& video;
  const ImageService& image;
  const TalkService& talk;
  Uploads& uploads;
  Queue& queue;
  Telemetry& telemetry;
  Metrics& metrics;
  cluster::Dispatcher* dispatcher = nullptr;  // Only a server with --cluster has one.
};

}  // namespace kinevox
