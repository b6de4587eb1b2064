#include "models/whisper/segments.h"

#include <algorithm>
#include <iterator>

namespace kinevox::whisper {

Segmented cut_into_segments(std::span<const int> tokens, const SpecialTokens& special, int ticks) {
  const int first = special.first_timestamp();
  const auto is_timestamp = [&](int token) { return token >= first; };
  const auto segment_of = [&](std::span<const int> part, int start, int end) {
    Segment segment{.start = start, .end = std::max(start, end)};
    std::ranges::copy_if(part, std::back_inserter(segment.text), [&](int token) { return token < special.end; });
    return segment;
  };

  // Two timestamps in a row close one segment and open the next.
  Segmented result;
  std::size_t open = 0;
  const auto close_at = [&](std::size_t last) {
    const int start = std::max(tokens[open] - first, 0);
    result.segments.push_back(segment_of(tokens.subspan(open, last + 1 - open), start, tokens[last] - first));
    open = last + 1;
  };
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (is_timestamp(tokens[i]) && is_timestamp(tokens[i + 1])) close_at(i);
  }
  result.ticks_done = ticks;
  if (result.segments.empty()) {
    const auto last = std::find_if(tokens.rbegin(), tokens.rend(), is_timestamp);
    result.segments.push_back(segment_of(tokens, 0, last != tokens.rend() && *last > first ? *last - first : ticks));
  } else if (is_timestamp(tokens.back()) && !is_timestamp(tokens[tokens.size() - 2])) {
    close_at(tokens.size() - 1);  // One alone says that nothing follows in this window.
  } else if (result.segments.back().end > 0) {
    result.ticks_done = result.segments.back().end;
  }
  return result;
}

}  // namespace kinevox::whisper
