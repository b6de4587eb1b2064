// Says each piece afresh from the voice's preset, and sees that the model neither stops short nor runs on.
#pragma once

#include <memory>

#include "pipelines/speech.h"
#include "pipelines/vibevoice/model.h"
#include "pipelines/vibevoice/plan.h"

namespace kinevox::vibevoice {

// `model` is loaded before the first piece, and outlives the narrator.
std::unique_ptr<Narrator> make_narrator(const std::unique_ptr<Model>& model, Plan plan);

}  // namespace kinevox::vibevoice
