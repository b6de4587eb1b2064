// A short prompt in, a detailed one out.
#pragma once

#include "pipelines/ltx/warm.h"
#include "request/messages.h"

namespace kinevox::ltx {

// Nothing of Gemma stays loaded. `warm` is emptied if Gemma would not otherwise fit whole.
std::string enhance_prompt(const EnhanceOrder& order, const VideoEvents& events, WarmModel& warm);

}  // namespace kinevox::ltx
