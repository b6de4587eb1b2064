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

// Seconds, as "12.5", "12.5s", "1:02.5" or "1:02:03". `field` is to blame.
double parse_time(std::string_view text, const char* field);

// A new clip's length: a time, or "auto".
void set_seconds(VideoRequest& request, std::string_view text);

// As they are spelled in the enums, in any case, and with a dash or an underscore.
Control::Type parse_control_type(std::string_view text);
Retake::Tracks parse_tracks(std::string_view text);
Extension::Side parse_side(std::string_view text);
std::string_view to_string(Control::Type type);
std::string_view to_string(Retake::Tracks tracks);
std::string_view to_string(Extension::Side side);

// "FILE" or "FILE:STRENGTH". `field` is to blame.
Lora parse_lora(std::string_view text, const char* field);

// A number, "first" or "last".
int parse_frame(std::string_view text);

// "FILE", "FILE@FRAME" or "FILE@FRAME:STRENGTH".
ConditioningImage parse_image(std::string_view text);

// "8", "4" or "none".
Quantization parse_text_quantization(std::string_view name);

}  // namespace kinevox
