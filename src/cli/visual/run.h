// The one way in which a verb makes a clip or an image: here or through a server, or only as a plan.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/venue_options.h"
#include "cli/visual/request.h"

namespace kinevox {

struct RunOptions {
  std::optional<std::filesystem::path> output;
  std::optional<std::filesystem::path> text_file;  // An input that has been read already.
  bool dry_run = false;
  bool json = false;
  VenueOptions venue;
};

// Without an `output`, the file is `default_name`, with a number if that is taken.
void run_visual(const VisualRequest& request, const RunOptions& options, const std::string& default_name);

}  // namespace kinevox
