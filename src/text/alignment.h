// Which letters of one text's sounds go with which of another's.
#pragma once

#include <string_view>
#include <vector>

namespace kinevox {

// Places in the two. One of them may be kNone.
struct Pairing {
  static constexpr int kNone = -1;

  int written;
  int heard;
};

// Every letter of both, in order. One long gap is preferred to several short ones, so a missing phrase stays whole.
// Time and memory are the product of the lengths.
std::vector<Pairing> align_letters(std::u32string_view written, std::u32string_view heard);

}  // namespace kinevox
