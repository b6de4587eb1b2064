// The parts of a video request as people write them. Each refuses what it cannot read, and leaves ranges to validate().
#pragma once

#include <string_view>

#include "request/video.h"

namespace kinevox {

int parse_resolution(std::string_view text);   // "720p"
Fraction parse_aspect(std::string_view text);  // "9:16", "2.39:1"
Size parse_size(std::string_view text);        // "896x512"

// "24", "12.5" or "30000/1001", in lowest terms. 23.976, 29.97 and 59.94 are the fractions that they are short for.
Fraction parse_fps(std::string_view text);

// "24", or "30000/1001".
std::string to_string(Fraction fraction);

// "12GiB", "12G" and "12" are the same; "12GB" is decimal. Likewise with M and T.
std::int64_t parse_memory_limit(std::string_view text);

// "FILE", "FILE@FRAME" or "FILE@FRAME:STRENGTH", where FRAME is a number, "first" or "last".
ConditioningImage parse_image(std::string_view text);

}  // namespace kinevox
