#pragma once

#include "request/speech.h"

namespace kinevox {

// A rough guess from the count of characters, for plans that are made before the speech. It is at least a second.
double estimate_seconds(const SpeechRequest& request);

}  // namespace kinevox
