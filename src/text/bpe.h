// The tokenizers of Qwen2 and Whisper: NFC, a split into words, then byte-level byte-pair encoding.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "text/merges.h"

namespace kinevox {

class BpeTokenizer {
 public:
  enum class Split { qwen2, gpt2 };  // Whisper has GPT-2's.

  // From the vocab.json and merges.txt in `folder`.
  explicit BpeTokenizer(const std::filesystem::path& folder, Split split = Split::qwen2);

  // All of `text` is plain text, even what spells a special token.
  std::vector<int> encode(std::string_view text) const;

  int largest_id() const { return largest_id_; }

 private:
  Split split_;
  std::array<int, 256> byte_ids_{};
  Merges merges_;
  int largest_id_ = 0;
};

// The bytes that each id under `count` stands for, by the vocab.json in `folder`.
std::vector<std::string> read_token_bytes(const std::filesystem::path& folder, int count);

}  // namespace kinevox
