// The flags of `video`.
#pragma once

#include "cli/venue_options.h"
#include "request/speech.h"
#include "request/video.h"

namespace CLI {
class App;
}

namespace kinevox {

struct VideoOptions {
  VideoRequest request{.seed = random_seed()};
  std::optional<std::filesystem::path> output;
  bool dry_run = false;
  VenueOptions venue;
  bool json = false;
};

// --memory-limit and --allow-low-memory, for any verb that makes video. `request` must outlive its use.
void add_memory_options(CLI::App& verb, VideoRequest& request);

// Parsing fills `options`, which must outlive `video`'s use.
void add_video_options(CLI::App& video, VideoOptions& options);

}  // namespace kinevox
