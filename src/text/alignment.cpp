#include "text/alignment.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "text/sounds.h"

namespace kinevox {
namespace {

// Gotoh's algorithm. A path is in one of these states, and pays to enter a gap.
enum State : std::uint8_t { paired, unheard, unwritten };
using Costs = std::array<int, 3>;

constexpr int kBarred = 1 << 28;
constexpr int kGapOpening = 4;
constexpr int kGapLetter = 2;

int cost_of_pair(char32_t a, char32_t b) { return a == b ? 0 : a == kVowel || b == kVowel ? 5 : 3; }

}  // namespace

std::vector<Pairing> align_letters(std::u32string_view written, std::u32string_view heard) {
  const std::size_t columns = heard.size() + 1;
  std::vector<std::uint8_t> before((written.size() + 1) * columns);  // For each state, two bits name the one before.
  std::vector<Costs> above(columns);
  std::vector<Costs> row(columns);
  for (std::size_t i = 0; i <= written.size(); ++i) {
    for (std::size_t j = 0; j < columns; ++j) {
      const auto enter = [&](State state, Costs from, int cost) {
        for (const State other : {paired, unheard, unwritten})
          from[other] += state != paired && other != state ? kGapOpening : 0;
        const auto best = std::ranges::min_element(from);
        row[j][state] = *best + cost;
        before[i * columns + j] |= (best - from.begin()) << (2 * state);
      };
      row[j] = {i + j == 0 ? 0 : kBarred, kBarred, kBarred};
      if (i > 0 && j > 0) enter(paired, above[j - 1], cost_of_pair(written[i - 1], heard[j - 1]));
      if (i > 0) enter(unheard, above[j], kGapLetter);
      if (j > 0) enter(unwritten, row[j - 1], kGapLetter);
    }
    above.swap(row);
  }

  std::vector<Pairing> path;
  int state = static_cast<int>(std::ranges::min_element(above.back()) - above.back().begin());
  for (int i = static_cast<int>(written.size()), j = static_cast<int>(heard.size()); i + j > 0;) {
    const int earlier = (before[i * columns + j] >> (2 * state)) & 3;
    i -= state == unwritten ? 0 : 1;
    j -= state == unheard ? 0 : 1;
    path.push_back({state == unwritten ? Pairing::kNone : i, state == unheard ? Pairing::kNone : j});
    state = earlier;
  }
  std::ranges::reverse(path);
  return path;
}

}  // namespace kinevox
