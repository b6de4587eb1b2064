// Roughly what a text sounds like, for comparing two spellings of the same speech.
//
// Any script becomes Latin letters, which for Chinese are its pinyin. Numbers are put into words. All vowels are one,
// and English loses its silent letters, so homophones and most spellings of a name come out the same.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kinevox {

inline constexpr char32_t kVowel = U'a';

// `language` is a code.
std::u32string sounds_of(std::string_view word, const std::string& language);

// The sounds of several words, end to end.
struct Sounds {
  std::u32string letters;
  std::vector<int> words;  // For each letter, the place of its word.

  void add(std::u32string_view sounds, int word) {
    letters += sounds;
    words.resize(letters.size(), word);
  }
};

}  // namespace kinevox
