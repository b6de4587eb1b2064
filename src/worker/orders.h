// How a worker carries out each order, on the order's own thread. They throw, and main() reports it.
#pragma once

#include "request/messages.h"
#include "worker/errand.h"

namespace kinevox {

Accepted load(const LoadOrder& order, Errand& errand);
SpeechResult speak(const SpeakOrder& order, int output, Errand& errand);

PlannedVideo plan(const PlanVideoOrder& order, Errand& errand);
VideoResult make_video(const VideoOrder& order, int output, Errand& errand);
EnhancedPrompt enhance(const EnhanceOrder& order, Errand& errand);
Accepted import_embeddings(const ImportEmbeddingsOrder& order, int output, Errand& errand);

PlannedImage plan(const PlanImageOrder& order, Errand& errand);
ImageResult make_image(const ImageOrder& order, int output, Errand& errand);

Accepted load(const LoadWhisperOrder& order, Errand& errand);
Transcript transcribe(const TranscribeOrder& order, Errand& errand);
Verdict verify(const VerifyOrder& order, Errand& errand);

// These need no turn on the compute thread.
Accepted check(const CheckOrder& order);
SpeechPreview preview(const PreviewOrder& order);
InspectedRecording inspect(const InspectOrder& order);
MediaInfo describe(const DescribeMediaOrder& order, Errand& errand);
Book read(const ReadBookOrder& order, Errand& errand);
JoinedBook join(const JoinBookOrder& order, int output, Errand& errand);
Accepted add_subtitles(const SubtitleOrder& order, int output);
Still still(const StillOrder& order, Errand& errand);  // But for depth.
WorkerSurvey survey(const SurveyOrder& order);

// The language in which a request's numbers are spelled out. A model with no path leaves it to the request.
std::string spelling_language(const SpeechRequest& request, const SpeechModel& model);

}  // namespace kinevox
