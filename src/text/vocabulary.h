// A tokenizer's vocabulary. Every request waits for its 150,000 tokens or more, so they go into flat arrays: a JSON
// document or a std::unordered_map spends several times as long on its nodes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace kinevox {

class Vocabulary {
 public:
  struct Token {
    std::string text;
    int id = 0;
    bool reachable = false;  // For the tokenizer to mark: it is a byte, or a merge makes it.
  };

  explicit Vocabulary(std::vector<Token> tokens);

  // From a vocab.json.
  explicit Vocabulary(const std::filesystem::path& file);

  const std::vector<Token>& tokens() const { return tokens_; }
  std::vector<Token> take_tokens() && { return std::move(tokens_); }

  // Null if there is none.
  Token* find(std::string_view text);

 private:
  std::uint32_t& slot_for(std::string_view text);

  std::vector<Token> tokens_;
  std::vector<std::uint32_t> slots_;  // A hash table with linear probing, of places in tokens_ plus one.
};

}  // namespace kinevox
