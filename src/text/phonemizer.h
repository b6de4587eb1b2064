// Text to the phoneme ids of a Piper voice.
#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/sentences.h"

namespace kinevox {

// What a voice says in one pass: a sentence, or part of a very long one.
struct Utterance {
  std::vector<int> ids;  // With the start, pad and end ids.
  Boundary end = Boundary::sentence;
  double fraction = 0;  // How much of the text has been read once this is said.
};

class Phonemizer {
 public:
  // Attention costs the square of an utterance's length.
  static constexpr std::size_t kMaxPhonemes = 500;

  // From a voice's .onnx.json. Voices whose phonemes need a model or a dictionary of their own are refused by name.
  explicit Phonemizer(const std::filesystem::path& voice_config);

  // Gives `say` each utterance of `text` in turn. `[[ ]]` holds phonemes to take as they are. Returns the phonemes that
  // were left out because the voice has no id for them.
  std::vector<std::string> read(std::string_view text, const std::function<void(const Utterance&)>& say) const;

 private:
  using Phonemes = std::vector<std::string>;

  Phonemes letters_of(std::string_view text) const;
  std::vector<Phonemes> phonemes_of(std::string_view text, std::deque<std::string>& blocks) const;
  std::vector<int> ids_of(std::span<const std::string> phonemes) const;

  std::string espeak_voice_;  // Empty if the voice reads letters.
  std::map<std::string, std::vector<int>> ids_;
  std::vector<Phonemes> clusters_;  // Runs of phonemes that count as one, longest first.
};

}  // namespace kinevox
