// The check of a piece of made speech against its text.
#pragma once

#include "media/sound_reader.h"
#include "pipelines/whisper/model.h"

namespace kinevox::whisper {

// Refuses a piece that is too long to compare, or whose sound cannot be read. It takes no model.
Recording open_piece(const SpokenPiece& piece);

// `model` is loaded.
Verdict verify(const Model& model, const SpokenPiece& piece, const Recording& recording, const Heartbeat& heartbeat);

}  // namespace kinevox::whisper
