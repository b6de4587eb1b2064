// Qwen2's tokenizer: NFC, a split into words, then byte-level byte-pair encoding.
#pragma once

#include <array>
#include <filesystem>
#include <string_view>
#include <vector>

#include "text/merges.h"

namespace kinevox {

class BpeTokenizer {
 public:
  // From the vocab.json and merges.txt in `folder`.
  explicit BpeTokenizer(const std::filesystem::path& folder);

  // All of `text` is plain text, even what spells a special token.
  std::vector<int> encode(std::string_view text) const;

  int largest_id() const { return largest_id_; }

 private:
  std::array<int, 256> byte_ids_{};
  Merges merges_;
  int largest_id_ = 0;
};

}  // namespace kinevox
