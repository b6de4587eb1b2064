// LTX-2.5 packs its Gemma 4 into one file, with the config and the tokenizer. `checkpoint` is that file's root.
#pragma once

#include <string>

#include "models/gemma/config.h"
#include "weights/weights.h"

namespace kinevox::gemma {

// The published config stands in for one that a re-save has lost. Google's own weights, which come without the
// projections, are refused.
EncoderConfig packed_config(const Weights& checkpoint);

// The text of its tokenizer.json.
std::string packed_tokenizer(const Weights& checkpoint);

}  // namespace kinevox::gemma
