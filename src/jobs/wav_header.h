// The little of WAV that a program without FFmpeg needs.
#pragma once

#include <cstddef>
#include <string>

namespace kinevox {

// What goes before `bytes` of mono PCM16, which must be under 4 GiB.
std::string wav_header(int sample_rate, std::size_t bytes);

}  // namespace kinevox
