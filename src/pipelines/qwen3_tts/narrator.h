// Says a plan's pieces in turn. The talker sometimes never stops, so each piece has a limit and may be tried again, and
// its sound is held back until it has stopped. Only the first piece for a live sink goes out as it is made.
#pragma once

#include "pipelines/qwen3_tts/model.h"
#include "pipelines/qwen3_tts/plan.h"
#include "pipelines/speech.h"

namespace kinevox::qwen3_tts {

SpeechOutcome narrate(const Model& model, const Plan& plan, const SpeechSink& sink);

}  // namespace kinevox::qwen3_tts
