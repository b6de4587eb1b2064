// Cutting text into parts that a speech model can say in one pass. Nothing but white space is ever dropped, and the
// time is linear in the text.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace kinevox {

// What ends a passage, from the weakest to the strongest.
enum class Boundary { letter, word, clause, sentence, paragraph };

struct Passage {
  std::string text;  // Trimmed, and never empty.
  Boundary end = Boundary::sentence;

  bool operator==(const Passage&) const = default;
};

// Roughly how many Latin letters take as long to say as `text`: digits, symbols and CJK characters count for several.
std::size_t spoken_length(std::string_view text);

// The sentences of `text`, with wrapped lines joined and runs of white space made one space. A sentence whose spoken
// length is over `limit` is cut at a clause, failing that between words, and failing that between letters.
std::vector<Passage> split_sentences(std::string_view text, std::size_t limit);

// Joins neighbours as far as `limit` allows. A paragraph's end also ends a passage, unless that would be a short one.
std::vector<Passage> join_passages(const std::vector<Passage>& passages, std::size_t limit);

}  // namespace kinevox
