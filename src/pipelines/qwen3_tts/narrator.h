// The talker sometimes never stops, so each piece has a limit and may be tried again, and its sound is held back until
// it has stopped. Only an urgent piece goes out as it is made. Later pieces are drawn beside the current one, and wait
// as codes.
#pragma once

#include "pipelines/qwen3_tts/plan.h"
#include "pipelines/qwen3_tts/stage.h"
#include "pipelines/speech.h"

namespace kinevox::qwen3_tts {

// `stage` need not be there until the first piece.
std::unique_ptr<Narrator> make_narrator(std::optional<Stage>& stage, Plan plan);

}  // namespace kinevox::qwen3_tts
