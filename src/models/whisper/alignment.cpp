#include "models/whisper/alignment.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>

#include "models/whisper/greedy.h"

namespace kinevox::whisper {
namespace {

constexpr int kReach = 3;  // Of the median filter, on each side.

// Mirrored at the ends.
float median_at(std::span<const float> row, int at) {
  const int last = static_cast<int>(row.size()) - 1;
  if (last < kReach) return row[at];
  std::array<float, 2 * kReach + 1> near{};
  for (int i = -kReach; i <= kReach; ++i) near[i + kReach] = row[last - std::abs(last - std::abs(at + i))];
  std::ranges::nth_element(near, near.begin() + kReach);
  return near[kReach];
}

// Dynamic time warping: the column at which the path of most affinity, from corner to corner, enters each row.
std::vector<int> warp(std::span<const float> affinity, int rows, int columns) {
  enum Move : char { diagonal, down, right };
  constexpr float kBarred = -std::numeric_limits<float>::infinity();
  std::vector<Move> moves(affinity.size());
  std::vector<float> above(columns + 1, kBarred);
  std::vector<float> best(columns + 1);
  above[0] = 0;
  for (int row = 0; row < rows; ++row) {
    best[0] = kBarred;
    for (int column = 0; column < columns; ++column) {
      const std::array from = {above[column], above[column + 1], best[column]};
      const Move move = from[diagonal] > std::max(from[down], from[right])   ? diagonal
                        : from[down] > std::max(from[diagonal], from[right]) ? down
                                                                             : right;
      moves[row * columns + column] = move;
      best[column + 1] = from[move] + affinity[row * columns + column];
    }
    above.swap(best);
  }
  std::vector<int> entries(rows);
  for (int row = rows - 1, column = columns - 1; row >= 0 && column >= 0;) {
    entries[row] = column;
    const Move move = moves[row * columns + column];
    row -= move == right ? 0 : 1;
    column -= move == down ? 0 : 1;
  }
  return entries;
}

}  // namespace

std::vector<int> align(const Decoder& decoder, const WhisperConfig& c, Decoder::Window& window,
                       const std::string& language, std::span<const int> text, int ticks) {
  std::vector<int> tokens = prompt_for({.language = language}, c);
  const std::int64_t first = std::ssize(tokens) - 1;  // A row looks at the sound of the token after it.
  tokens.insert(tokens.end(), text.begin(), text.end());
  tokens.push_back(c.tokens.end);
  tokens.resize(std::min<std::size_t>(tokens.size(), c.most_tokens));  // A text that ran on has no room for its end.
  const int rows = static_cast<int>(std::min(std::ssize(text) + 1, std::ssize(tokens) - first));

  const Tensor weights = decoder.attention(window, tokens, ticks);
  const Tensor centred = weights - mean(weights, 1);
  const Tensor standard = centred / sqrt(mean(centred * centred, 1) + 1e-30F);
  const std::vector<float> heads = to_floats(slice(standard, 1, first, first + rows));

  std::vector<float> affinity(static_cast<std::size_t>(rows) * ticks);
  for (std::size_t start = 0; start < heads.size(); start += ticks) {
    const std::span row = std::span(heads).subspan(start, ticks);
    for (int tick = 0; tick < ticks; ++tick) affinity[start % affinity.size() + tick] += median_at(row, tick);
  }
  std::vector<int> starts = warp(affinity, rows, ticks);
  starts.resize(text.size() + 1, ticks - 1);
  return starts;
}

}  // namespace kinevox::whisper
