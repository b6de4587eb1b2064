// The flags of `say`.
#pragma once

#include "cli/say_io.h"
#include "cli/venue_options.h"
#include "request/speech.h"

namespace CLI {
class App;
}

namespace kinevox {

struct SayOptions {
  SpeechRequest request{.seed = random_seed()};  // All but its text and format, which come from `files`.
  SayFiles files;
  VenueOptions venue;
  bool json = false;
  bool preview = false;
};

// Parsing fills `options`, which must outlive `say`'s use.
void add_say_options(CLI::App& say, SayOptions& options);

}  // namespace kinevox
