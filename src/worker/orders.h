// How a worker carries out each order, on the order's own thread. They throw, and main() reports it.
#pragma once

#include "request/messages.h"
#include "worker/errand.h"

namespace kinevox {

Accepted load(const LoadOrder& order, Errand& errand);
SpeechResult speak(const SpeakOrder& order, int output, Errand& errand);

PlannedVideo plan(const PlanVideoOrder& order, Errand& errand);
VideoResult make_video(const VideoOrder& order, int output, Errand& errand);

// These four need no turn on the compute thread.
Accepted check(const CheckOrder& order);
SpeechPreview preview(const PreviewOrder& order);
InspectedRecording inspect(const InspectOrder& order);
WorkerSurvey survey(const SurveyOrder& order);

}  // namespace kinevox
