#pragma once

#include <optional>
#include <string>

#include "jobs/models.h"

namespace kinevox {

// A model on this machine whose text encoder is Gemma 3: the one named if it has that, or else any. LTX-2.5's own
// Gemma 4 was tuned to encode, and cannot write. It downloads nothing, and with none it throws model_not_found.
VideoModel find_enhancer(const Models& models, const std::optional<std::string>& preferred);

}  // namespace kinevox
