// The tokenizer of Gemma 3 and Gemma 4: byte-pair encoding of characters over the whole text, with no split into words
// and no Unicode normalisation. A character that the vocabulary lacks becomes its bytes.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "text/merges.h"
#include "text/vocabulary.h"

namespace kinevox {

class GgufFile;
struct TokenizerJson;

class GemmaTokenizer {
 public:
  // From the text of a tokenizer.json, which `file` names in errors.
  GemmaTokenizer(std::string_view json, std::string_view file);
  explicit GemmaTokenizer(const GgufFile& file);

  // As LTX gives a prompt to Gemma: without white space at its ends, after <bos>, and with no <eos> or padding. Text
  // that spells an added token is that token. Nothing is cut, so the size is the count to hold against the encoder's
  // limit.
  std::vector<int> encode(std::string_view prompt) const;

  // Adds the tokens of a piece of a chat to `ids`. Nothing is stripped, and text that spells a control token stays
  // text.
  void encode_text(std::string_view text, std::vector<int>& ids) const { append(text, /*controls=*/false, ids); }

  // Such as "<end_of_turn>". One that this tokenizer lacks is a bad_model error.
  int control_token(std::string_view name) const;

  // Without control tokens. Bytes come as they are, so the text need not be valid UTF-8.
  std::string decode(std::span<const int> ids) const;

  // Without the white space at its ends, as Python sees that.
  static std::string_view strip(std::string_view text);

 private:
  static constexpr int kNoToken = -1;

  struct Match {
    int id = kNoToken;
    std::size_t size = 0;
  };

  void load(TokenizerJson parsed, std::string_view file);
  void load_symbols(Vocabulary& vocabulary, std::string_view file);
  void load_merges(const TokenizerJson& json, Vocabulary& vocabulary, std::string_view file);
  void load_added_tokens(const TokenizerJson& json, std::string_view file);

  void append(std::string_view text, bool controls, std::vector<int>& ids) const;

  // The longest added token with which `text` starts.
  Match added_token_at(std::string_view text) const;

  // Takes the first character off `text`.
  void take_symbol(std::string_view& text, std::vector<int>& symbols) const;

  std::string file_;
  std::vector<Vocabulary::Token> tokens_;
  std::unordered_map<char32_t, int> character_ids_;
  std::array<int, 256> byte_ids_{};
  Merges merges_;
  std::unordered_map<std::string, int> added_prefixes_;  // Every start of an added token; the whole has its id.
  int bos_ = kNoToken;
  bool always_adds_bos_ = false;  // As Gemma 3's does. Otherwise a prompt that spells <bos> first gets no second one.
};

}  // namespace kinevox
