// Shows downloads on stderr: a bar that is redrawn on a terminal, and a line now and then anywhere else.
#pragma once

#include "hub/events.h"
#include "hub/settings.h"

namespace kinevox {

// Events for a Hub. With progress bars turned off in `settings`, only notices are shown. An unfinished bar's line is
// ended when the last copy goes, so that an error starts on its own.
HubEvents show_downloads(const HubSettings& settings);

}  // namespace kinevox
