// The talker sometimes never stops, so each piece has a limit and may be tried again, and its sound is held back until
// it has stopped. Only an urgent piece goes out as it is made.
#pragma once

#include "pipelines/qwen3_tts/model.h"
#include "pipelines/qwen3_tts/plan.h"
#include "pipelines/qwen3_tts/voice.h"
#include "pipelines/speech.h"

namespace kinevox::qwen3_tts {

// `model` need not be loaded until the first piece.
std::unique_ptr<Narrator> make_narrator(const std::optional<Model>& model, VoiceShelf& shelf, Plan plan);

}  // namespace kinevox::qwen3_tts
