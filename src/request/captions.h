// Captions, as SubRip and WebVTT files.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "request/book.h"
#include "request/cue.h"

namespace kinevox {

enum class CaptionFormat { srt, vtt };

std::string_view to_string(CaptionFormat format);
std::string_view to_string(CaptionUnit unit);

// By name or extension, in any case. Anything else is an invalid_request on `field`.
CaptionFormat parse_caption_format(std::string_view name, std::string_view field = "format");
CaptionFormat caption_format_of(const std::filesystem::path& file, std::string_view field = "captions");
CaptionUnit parse_caption_unit(std::string_view name, std::string_view field = "by");

// What is shown for one sentence: each of its words, or the sentence in parts that fit on two rows. The words of `time`
// are its own. With none, they share its time by their lengths.
std::vector<Cue> cues_of(std::string_view sentence, const TimedLine& time, CaptionUnit unit);

// The same for each line of a book.
std::vector<Cue> cues_of(std::span<const BookLine> lines, std::span<const TimedLine> times, CaptionUnit unit);

// A whole file. No text can be taken for markup, a time or the end of a cue. A cue with no text is left out.
std::string write_captions(std::span<const Cue> cues, CaptionFormat format);

inline std::string write_captions(std::span<const BookLine> lines, std::span<const TimedLine> times,
                                  CaptionFormat format, CaptionUnit unit) {
  return write_captions(cues_of(lines, times, unit), format);
}

}  // namespace kinevox
