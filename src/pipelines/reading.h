// How each family wants its text: what is put into words, how long a piece may be, and the pauses between pieces.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "request/model.h"
#include "request/speech.h"
#include "text/sentences.h"
#include "text/spoken.h"

namespace kinevox {

// In seconds, on top of the breath that a piece has at its ends.
struct Pauses {
  double clause = 0;
  double sentence = 0;
  double paragraph = 0;
};

// Lengths are spoken lengths, of which a second of speech has about 15.
struct Reading {
  bool reads_digits = true;
  bool reads_phonemes = false;       // Between [[ and ]].
  std::size_t longest_whole = 0;     // A text up to this long is one piece.
  std::size_t longest_piece = 0;     // Sentences are joined up to this.
  std::size_t longest_sentence = 0;  // A longer one is cut.
  Pauses pauses;
};

Reading reading_of(SpeechModel::Family family);

// How the text of `request` is cleaned, if it is.
std::optional<SpokenStyle> style_of(const SpeechRequest& request, const Reading& reading, std::string_view language);

// The pieces of a cleaned text. Those without words are dropped, but not the pauses after them.
std::vector<Passage> cut_into_pieces(std::string_view text, const Reading& reading, const SpeechEvents& events = {});

}  // namespace kinevox
