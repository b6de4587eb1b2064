// How a worker carries out each order. They throw, and main() reports it.
#pragma once

#include "request/messages.h"

namespace kinevox {

SpeechResult speak(const SpeakOrder& order, int output, const SpeechEvents& events);

void check(const CheckOrder& order);

WorkerSurvey survey();

}  // namespace kinevox
