#include "text/gguf_tokenizer.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/error.h"

namespace kinevox {
namespace {

// SentencePiece's kinds of token.
constexpr int kNormal = 1, kUnknown = 2, kControl = 3, kUserDefined = 4;

constexpr std::size_t kLongestMerged = 256;  // In bytes, and far above Gemma's longest.
constexpr std::string_view kSpaceMarkBytes = "▁";

// llama.cpp's converter spells a user-defined token with real spaces.
std::string with_marks(std::string text) {
  for (std::size_t at = text.find(' '); at != text.npos; at = text.find(' ', at)) text.replace(at, 1, kSpaceMarkBytes);
  return text;
}

// The greatest is applied first, as in the merges that transformers derives from a SentencePiece model. Runs of white
// space are user-defined, and the converter gives those a low score although SentencePiece takes them before all else.
struct Merge {
  bool user_defined;
  double score;
  std::size_t left, right;  // In bytes.
  int id;

  auto operator<=>(const Merge&) const = default;
};

}  // namespace

TokenizerJson read_gguf_tokenizer(const GgufFile& file) {
  std::vector<std::string> texts = file.texts("tokenizer.ggml.tokens");
  const std::vector<double> scores = file.numbers("tokenizer.ggml.scores");
  const std::vector<double> kinds = file.numbers("tokenizer.ggml.token_type");
  if (file.text("tokenizer.ggml.model") != "llama" || texts.empty() || scores.size() != texts.size() ||
      kinds.size() != texts.size() || std::ranges::any_of(scores, [](double score) { return std::isnan(score); })) {
    throw bad_model_file(file.name(), "lacks Gemma's SentencePiece vocabulary");
  }

  TokenizerJson tokenizer;
  for (int id = 0; id < std::ssize(texts); ++id) {
    if (kinds[id] == kUserDefined) texts[id] = with_marks(texts[id]);
    const std::string& text = texts[id];
    tokenizer.tokens.push_back({text, id});
    if (text.empty() || text.size() > kLongestMerged) continue;
    if (kinds[id] == kUnknown || kinds[id] == kControl || kinds[id] == kUserDefined) {
      tokenizer.added_tokens.push_back({text, id});
    }
  }

  Vocabulary vocabulary(tokenizer.tokens);
  std::vector<Merge> merges;
  for (int id = 0; id < std::ssize(texts); ++id) {
    const std::string_view text = texts[id];
    if ((kinds[id] != kNormal && kinds[id] != kUserDefined) || text.size() > kLongestMerged) continue;
    for (std::size_t cut = 1; cut < text.size(); ++cut) {
      if (vocabulary.find(text.substr(0, cut)) == nullptr || vocabulary.find(text.substr(cut)) == nullptr) continue;
      merges.push_back({kinds[id] == kUserDefined, scores[id], cut, text.size() - cut, id});
    }
  }
  std::ranges::sort(merges, std::greater());
  for (const Merge& merge : merges) {
    tokenizer.merges.push_back(texts[merge.id].substr(0, merge.left));
    tokenizer.merges.push_back(texts[merge.id].substr(merge.left));
  }
  return tokenizer;
}

}  // namespace kinevox
