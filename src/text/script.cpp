#include "text/script.h"

#include <algorithm>
#include <array>

#include "text/utf8.h"

namespace kinevox {
namespace {

struct Block {
  char32_t first, last;
  Script script;
  int weight = 1;  // About how many Latin letters one of its characters is worth.
};

// The first that holds a character counts. Digits, punctuation, symbols and emoji are in none.
constexpr std::array<Block, 10> kBlocks = {{{'A', 'Z', Script::latin},
                                            {'a', 'z', Script::latin},
                                            {0xC0, 0x24F, Script::latin},
                                            {0x400, 0x52F, Script::cyrillic},
                                            {0x1100, 0x11FF, Script::cjk},
                                            {0x370, 0x1CFF, Script::other},
                                            {0x1E00, 0x1EFF, Script::latin},
                                            {0x3040, 0x9FFF, Script::cjk, 3},
                                            {0xAC00, 0xD7FF, Script::cjk, 3},
                                            {0x20000, 0x3FFFF, Script::cjk, 3}}};

}  // namespace

Script main_script(std::string_view text) {
  std::array<std::size_t, 4> letters{};
  while (!text.empty()) {
    const char32_t c = take_utf8(text);
    const auto* block = std::ranges::find_if(kBlocks, [c](const Block& b) { return b.first <= c && c <= b.last; });
    if (block != kBlocks.end()) letters.at(static_cast<std::size_t>(block->script)) += block->weight;
  }
  return static_cast<Script>(std::ranges::max_element(letters) - letters.begin());
}

}  // namespace kinevox
