// When each token was said, from where the decoder's alignment heads look as it reads the text.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "models/whisper/decoder.h"

namespace kinevox::whisper {

// The tick at which each of `text` begins, and then the one at which the last ends. They never go back, and are under
// `ticks`, which is how much of the window holds sound.
std::vector<int> align(const Decoder& decoder, const WhisperConfig& c, Decoder::Window& window,
                       const std::string& language, std::span<const int> text, int ticks);

}  // namespace kinevox::whisper
