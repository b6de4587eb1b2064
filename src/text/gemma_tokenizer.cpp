#include "text/gemma_tokenizer.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "text/gguf_tokenizer.h"
#include "text/tokenizer_json.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

constexpr char32_t kSpaceMark = U'▁';  // The vocabulary's spelling of a space.
constexpr const char* kTemplateToken = "post_processor.single.SpecialToken.id";

// As Python's str.strip() has it. Other control characters stay, and become tokens.
bool is_stripped(char32_t c) {
  return (c >= '\t' && c <= '\r') || (c >= 0x1C && c <= ' ') || c == 0x85 || c == 0xA0 || c == 0x1680 ||
         (c >= 0x2000 && c <= 0x200A) || c == 0x2028 || c == 0x2029 || c == 0x202F || c == 0x205F || c == 0x3000;
}

bool is_control(std::string_view token) {
  constexpr auto kControls =
      std::to_array<std::string_view>({"<pad>", "<eos>", "<bos>", "<unk>", "<start_of_turn>", "<end_of_turn>",
                                       "<start_of_image>", "<end_of_image>", "<image_soft_token>"});
  return std::ranges::count(kControls, token) > 0;
}

void refuse_other_kinds(const TokenizerJson& json, std::string_view file) {
  struct Setting {
    const char* path;
    std::string_view value;
    bool may_be_absent;
  };
  // The split at spaces comes after they have been replaced, so it does nothing.
  for (const Setting& setting : {Setting{"model.type", "BPE", false},
                                 {"model.byte_fallback", "true", false},
                                 {"model.ignore_merges", "false", true},
                                 {"model.dropout", "0.0", true},
                                 {"model.continuing_subword_prefix", "", true},
                                 {"model.end_of_word_suffix", "", true},
                                 {"normalizer.type", "Replace", false},
                                 {"normalizer.pattern.String", " ", false},
                                 {"normalizer.content", "▁", false},
                                 {"pre_tokenizer.type", "Split", true},
                                 {"pre_tokenizer.pattern.String", " ", !json.settings.contains("pre_tokenizer.type")},
                                 {kTemplateToken, "<bos>", true}}) {
    const auto found = json.settings.find(setting.path);
    if (found == json.settings.end() ? setting.may_be_absent : found->second == setting.value) continue;
    throw bad_model_file(file, fmt::format("is not Gemma's tokenizer ({} is not \"{}\")", setting.path, setting.value));
  }
}

}  // namespace

GemmaTokenizer::GemmaTokenizer(std::string_view json, std::string_view file) : file_(file) {
  TokenizerJson parsed = parse_tokenizer_json(json, file);
  refuse_other_kinds(parsed, file);
  always_adds_bos_ = parsed.settings.contains(kTemplateToken);
  load(std::move(parsed), file);
}

GemmaTokenizer::GemmaTokenizer(const GgufFile& file) : file_(file.name()), always_adds_bos_(true) {
  load(read_gguf_tokenizer(file), file.name());
}

void GemmaTokenizer::load(TokenizerJson parsed, std::string_view file) {
  Vocabulary vocabulary(std::move(parsed.tokens));
  load_symbols(vocabulary, file);
  load_merges(parsed, vocabulary, file);
  load_added_tokens(parsed, file);
  tokens_ = std::move(vocabulary).take_tokens();
  bos_ = added_token_at("<bos>").id;
  if (bos_ == kNoToken) throw bad_model_file(file, "lacks the token <bos>");
}

void GemmaTokenizer::load_symbols(Vocabulary& vocabulary, std::string_view file) {
  for (const Vocabulary::Token& token : vocabulary.tokens()) {
    std::string_view rest = token.text;
    if (rest.empty()) continue;
    const char32_t c = take_utf8(rest);
    if (rest.empty()) character_ids_[c] = token.id;
  }
  if (!character_ids_.contains(kSpaceMark)) throw bad_model_file(file, "lacks the token for a space");
  character_ids_[' '] = character_ids_.at(kSpaceMark);

  for (unsigned byte = 0; byte < byte_ids_.size(); ++byte) {
    if (const Vocabulary::Token* token = vocabulary.find(fmt::format("<0x{:02X}>", byte))) {
      byte_ids_[byte] = token->id;
    } else if (byte >= 0x80 || !character_ids_.contains(byte)) {  // Some converters put a tab in place of <0x09>.
      throw bad_model_file(file, "lacks the tokens for single bytes");
    }
  }
}

void GemmaTokenizer::load_merges(const TokenizerJson& json, Vocabulary& vocabulary, std::string_view file) {
  if (json.merges.empty()) throw bad_model_file(file, "has no merges");
  const auto id = [&](const std::string& token) {
    if (const Vocabulary::Token* found = vocabulary.find(token)) return found->id;
    throw bad_model_file(file, "is damaged (its merges do not go with its vocabulary)");
  };
  std::vector<Merges::Rule> rules;
  rules.reserve(json.merges.size() / 2);
  for (std::size_t i = 0; i + 1 < json.merges.size(); i += 2) {
    const std::string& left = json.merges[i];
    const std::string& right = json.merges[i + 1];
    rules.push_back({.left = id(left), .right = id(right), .id = id(left + right)});
  }
  merges_ = Merges(rules);
}

void GemmaTokenizer::load_added_tokens(const TokenizerJson& json, std::string_view file) {
  constexpr std::size_t kMostBytes = 256;  // Gemma's longest has 93.
  for (const auto& [content, id, is_plain] : json.added_tokens) {
    if (!is_plain || id < 0 || content.size() > kMostBytes) {
      throw bad_model_file(file, "is not Gemma's tokenizer (it has an added token of another kind)");
    }
    for (std::size_t size = 1; size < content.size(); ++size)
      added_prefixes_.emplace(content.substr(0, size), kNoToken);
    added_prefixes_[content] = id;
  }
}

GemmaTokenizer::Match GemmaTokenizer::added_token_at(std::string_view text) const {
  Match longest;
  std::string prefix;
  for (const char byte : text) {
    const auto found = added_prefixes_.find(prefix += byte);
    if (found == added_prefixes_.end()) break;
    if (found->second != kNoToken) longest = {.id = found->second, .size = prefix.size()};
  }
  return longest;
}

void GemmaTokenizer::take_symbol(std::string_view& text, std::vector<int>& symbols) const {
  const std::string_view before = text;
  if (const auto found = character_ids_.find(take_utf8(text)); found != character_ids_.end()) {
    symbols.push_back(found->second);
    return;
  }
  for (const unsigned char byte : before.substr(0, before.size() - text.size())) symbols.push_back(byte_ids_[byte]);
}

std::vector<int> GemmaTokenizer::encode(std::string_view prompt) const {
  std::string_view text = strip(prompt);
  std::vector<int> ids;
  if (always_adds_bos_ || added_token_at(text).id != bos_) ids.push_back(bos_);
  append(text, /*controls=*/true, ids);
  return ids;
}

void GemmaTokenizer::append(std::string_view text, bool controls, std::vector<int>& ids) const {
  std::vector<int> symbols;  // Since the last added token, across which nothing merges.
  while (!text.empty()) {
    const Match added = added_token_at(text);
    if (added.id == kNoToken || (!controls && is_control(text.substr(0, added.size)))) {
      take_symbol(text, symbols);
      continue;
    }
    merges_.apply(symbols, ids);
    symbols.clear();
    ids.push_back(added.id);
    text.remove_prefix(added.size);
  }
  merges_.apply(symbols, ids);
}

int GemmaTokenizer::control_token(std::string_view name) const {
  const Match found = added_token_at(name);
  if (found.size != name.size()) throw bad_model_file(file_, fmt::format("lacks the token {}", name));
  return found.id;
}

// One answer of a few hundred tokens is all that is ever decoded, which does not pay for an index.
std::string GemmaTokenizer::decode(std::span<const int> ids) const {
  std::unordered_map<int, std::string_view> pieces;
  for (const int id : ids) pieces[id];
  for (const Vocabulary::Token& token : tokens_) {
    if (pieces.contains(token.id) && !is_control(token.text)) pieces[token.id] = token.text;
  }
  std::string text;
  for (const int id : ids) {
    std::string_view piece = pieces[id];
    if (const auto* byte = std::ranges::find(byte_ids_, id); piece.starts_with("<0x") && byte != byte_ids_.end()) {
      text += static_cast<char>(byte - byte_ids_.begin());
      continue;
    }
    while (!piece.empty()) {
      const std::string_view character = take_character(piece);
      text += character == "▁" ? " " : character;
    }
  }
  return text;
}

std::string_view GemmaTokenizer::strip(std::string_view text) {
  for (std::string_view rest = text; !rest.empty() && is_stripped(take_utf8(rest));) text = rest;
  for (std::string_view rest = text; !rest.empty() && is_stripped(take_last_utf8(rest));) text = rest;
  return text;
}

}  // namespace kinevox
