// Qwen2's tokenizer: NFC, a split into words, then byte-level byte-pair encoding.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

namespace kinevox {

class BpeTokenizer {
 public:
  // From the vocab.json and merges.txt in `folder`.
  explicit BpeTokenizer(const std::filesystem::path& folder);

  // All of `text` is plain text, even what spells a special token.
  std::vector<int> encode(std::string_view text) const;

  int largest_id() const { return largest_id_; }

 private:
  struct Merge {
    std::uint64_t parts;  // The two ids.
    int rank;
    int id;
  };

  void encode_word(std::string_view word, std::vector<int>& ids) const;

  std::array<int, 256> byte_ids_{};
  std::vector<Merge> merges_;  // Sorted by their parts.
  int largest_id_ = 0;
};

}  // namespace kinevox
