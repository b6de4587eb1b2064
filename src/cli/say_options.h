// The flags of `say`.
#pragma once

#include "cli/say_captions.h"
#include "cli/say_io.h"
#include "cli/venue_options.h"
#include "request/book_request.h"

namespace CLI {
class App;
}

namespace kinevox {

struct SayOptions {
  // All but its text and format, which come from `files`.
  BookRequest request{.speech = {.seed = random_seed()}};
  SayFiles files;
  CaptionOptions captions;
  VenueOptions venue;
  bool json = false;
  bool preview = false;
};

// Parsing fills `options`, which must outlive `say`'s use.
void add_say_options(CLI::App& say, SayOptions& options);

}  // namespace kinevox
