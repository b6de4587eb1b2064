#include "text/bpe.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "text/regex.h"
#include "text/unicode.h"
#include "text/utf8.h"
#include "text/vocabulary.h"

namespace kinevox {
namespace {

constexpr std::string_view kWordPattern =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";

constexpr std::string_view kGpt2Pattern =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

// The files spell each byte as one visible character: itself if Latin-1 prints it, and else the next from U+0100 on.
std::array<std::string, 256> byte_spellings() {
  std::array<std::string, 256> spellings;
  char32_t spare = 0x100;
  for (char32_t byte = 0; byte < 256; ++byte) {
    const bool prints = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    append_utf8(spellings[byte], prints ? byte : spare++);
  }
  return spellings;
}

// A list that was cut at a line's end still parses, but leaves tokens that two others should have been merged into.
bool lacks_merges(Vocabulary& vocabulary) {
  return std::ranges::any_of(vocabulary.tokens(), [&](const Vocabulary::Token& token) {
    const std::string_view text = token.text;
    for (std::size_t cut = 1; !token.reachable && cut < text.size(); ++cut) {
      if (vocabulary.find(text.substr(0, cut)) != nullptr && vocabulary.find(text.substr(cut)) != nullptr) return true;
    }
    return false;
  });
}

}  // namespace

BpeTokenizer::BpeTokenizer(const std::filesystem::path& folder, Split split) : split_(split) {
  const std::filesystem::path vocabulary_file = folder / "vocab.json";
  const std::filesystem::path merges_file = folder / "merges.txt";
  for (const std::filesystem::path& file : {vocabulary_file, merges_file}) {
    if (!exists(file)) throw bad_model_file(file.string(), "is missing");
  }

  Vocabulary vocabulary(vocabulary_file);
  const auto reach = [&](Vocabulary::Token& token) {
    token.reachable = true;
    largest_id_ = std::max(largest_id_, token.id);
    return token.id;
  };
  const std::array<std::string, 256> spellings = byte_spellings();
  for (std::size_t byte = 0; byte < spellings.size(); ++byte) {
    Vocabulary::Token* token = vocabulary.find(spellings[byte]);
    if (token == nullptr) throw bad_model_file(vocabulary_file.string(), "lacks the tokens for single bytes");
    byte_ids_[byte] = reach(*token);
  }

  const std::string merges = read_file(merges_file);
  std::string_view rest = merges;
  if (rest.starts_with("\uFEFF")) take_utf8(rest);
  std::string joined;
  std::vector<Merges::Rule> rules;
  for (int number = 1; !rest.empty(); ++number) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.empty() || (number == 1 && line.starts_with("#version"))) continue;

    const auto token = [&](std::string_view text) -> Vocabulary::Token& {
      if (Vocabulary::Token* found = vocabulary.find(text)) return *found;
      throw bad_model_file(merges_file.string(),
                           fmt::format("is damaged at line {}, or does not go with vocab.json", number));
    };
    const std::string_view left = line.substr(0, line.find(' '));
    const std::string_view right = line.substr(std::min(left.size() + 1, line.size()));
    rules.push_back(
        {.left = token(left).id, .right = token(right).id, .id = reach(token(joined.assign(left).append(right)))});
  }
  if (lacks_merges(vocabulary)) throw bad_model_file(merges_file.string(), "is cut short");
  merges_ = Merges(rules);
}

std::vector<int> BpeTokenizer::encode(std::string_view text) const {
  static const Regex qwen2(kWordPattern);
  static const Regex gpt2(kGpt2Pattern);
  const Regex& words = split_ == Split::gpt2 ? gpt2 : qwen2;
  std::vector<int> ids;
  std::vector<int> bytes;
  words.for_each(to_nfc(text), [&](const Regex::Match& word) {
    bytes.clear();
    for (const unsigned char byte : word[0]) bytes.push_back(byte_ids_[byte]);
    merges_.apply(bytes, ids);
  });
  return ids;
}

std::vector<std::string> read_token_bytes(const std::filesystem::path& folder, int count) {
  const std::filesystem::path file = folder / "vocab.json";
  if (!exists(file)) throw bad_model_file(file.string(), "is missing");
  const std::array<std::string, 256> spellings = byte_spellings();
  std::unordered_map<std::string_view, char> bytes;
  for (std::size_t byte = 0; byte < spellings.size(); ++byte) bytes[spellings[byte]] = static_cast<char>(byte);

  const Vocabulary vocabulary(file);
  std::vector<std::string> tokens(count);
  int found = 0;
  for (const Vocabulary::Token& token : vocabulary.tokens()) {
    if (token.id < 0 || token.id >= count) continue;
    ++found;
    for (std::string_view rest = token.text; !rest.empty();) {
      const auto byte = bytes.find(take_character(rest));
      if (byte == bytes.end()) throw bad_model_file(file.string(), "is not that of a byte-level tokenizer");
      tokens[token.id] += byte->second;
    }
  }
  if (found < count) throw bad_model_file(file.string(), "lacks tokens that the model has");
  return tokens;
}

}  // namespace kinevox
