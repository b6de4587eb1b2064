#include "text/bpe.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <queue>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "text/regex.h"
#include "text/unicode.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

constexpr std::string_view kWordPattern =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";

struct Token {
  int id = 0;
  bool reachable = false;  // It is a byte, or a merge makes it.
};
using Vocabulary = std::unordered_map<std::string, Token>;

std::string read_model_file(const std::filesystem::path& file) {
  if (!std::filesystem::exists(file)) throw bad_model_file(file.string(), "is missing");
  return read_file(file);
}

// Takes one flat object of ids straight into the table, with no document in between.
class VocabularyParser final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit VocabularyParser(Vocabulary& vocabulary) : vocabulary_(vocabulary) {}

  bool start_object(std::size_t) override { return !std::exchange(opened_, true); }
  bool end_object() override { return true; }
  bool key(std::string& token) override {
    token_ = token;
    return true;
  }
  bool number_unsigned(std::uint64_t id) override {
    vocabulary_[token_].id = static_cast<int>(id);
    return opened_ && id <= std::numeric_limits<int>::max();
  }

  bool null() override { return false; }
  bool boolean(bool) override { return false; }
  bool number_integer(std::int64_t) override { return false; }
  bool number_float(double, const std::string&) override { return false; }
  bool string(std::string&) override { return false; }
  bool binary(binary_t&) override { return false; }
  bool start_array(std::size_t) override { return false; }
  bool end_array() override { return false; }
  bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception&) override { return false; }

 private:
  Vocabulary& vocabulary_;
  std::string token_;
  bool opened_ = false;
};

Vocabulary read_vocabulary(const std::filesystem::path& file) {
  const std::string text = read_model_file(file);
  Vocabulary vocabulary;
  vocabulary.reserve(text.size() / 16);
  VocabularyParser parser(vocabulary);
  if (!nlohmann::json::sax_parse(text, &parser)) {
    throw bad_model_file(file.string(), "is damaged or cut short (it is not a JSON object of token ids)");
  }
  return vocabulary;
}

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
bool lacks_merges(const Vocabulary& vocabulary) {
  return std::ranges::any_of(vocabulary, [&](const auto& entry) {
    const auto& [text, token] = entry;
    for (std::size_t cut = 1; !token.reachable && cut < text.size(); ++cut) {
      if (vocabulary.contains(text.substr(0, cut)) && vocabulary.contains(text.substr(cut))) return true;
    }
    return false;
  });
}

std::uint64_t pair_key(int left, int right) {
  return static_cast<std::uint64_t>(left) << 32 | static_cast<std::uint32_t>(right);
}

}  // namespace

BpeTokenizer::BpeTokenizer(const std::filesystem::path& folder) {
  const std::filesystem::path vocabulary_file = folder / "vocab.json";
  Vocabulary vocabulary = read_vocabulary(vocabulary_file);
  const auto reach = [&](Token& token) {
    token.reachable = true;
    largest_id_ = std::max(largest_id_, token.id);
    return token.id;
  };
  const std::array<std::string, 256> spellings = byte_spellings();
  for (std::size_t byte = 0; byte < spellings.size(); ++byte) {
    const auto found = vocabulary.find(spellings[byte]);
    if (found == vocabulary.end()) throw bad_model_file(vocabulary_file.string(), "lacks the tokens for single bytes");
    byte_ids_[byte] = reach(found->second);
  }

  const std::filesystem::path merges_file = folder / "merges.txt";
  const std::string merges = read_model_file(merges_file);
  merges_.reserve(vocabulary.size());
  std::string_view rest = merges;
  for (int number = 1; !rest.empty(); ++number) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.empty() || (number == 1 && line.starts_with("#version"))) continue;

    const auto token = [&](const std::string& text) -> Token& {
      if (const auto found = vocabulary.find(text); found != vocabulary.end()) return found->second;
      throw bad_model_file(merges_file.string(),
                           fmt::format("is damaged at line {}, or does not go with vocab.json", number));
    };
    const std::string left(line.substr(0, line.find(' ')));
    const std::string right(line.substr(std::min(left.size() + 1, line.size())));
    merges_[pair_key(token(left).id, token(right).id)] = {.rank = number, .id = reach(token(left + right))};
  }
  if (lacks_merges(vocabulary)) throw bad_model_file(merges_file.string(), "is cut short");
}

std::vector<int> BpeTokenizer::encode(std::string_view text) const {
  static const Regex words(kWordPattern);
  std::vector<int> ids;
  words.for_each(to_nfc(text), [&](const Regex::Match& word) { encode_word(word[0], ids); });
  return ids;
}

// The parts form a linked list and the possible merges wait in a heap, so a word of n bytes costs n log n.
void BpeTokenizer::encode_word(std::string_view word, std::vector<int>& ids) const {
  constexpr int kAbsorbed = -1;
  struct Part {
    int id, previous, next;
  };
  const int size = static_cast<int>(word.size());
  std::vector<Part> parts(size);
  for (int i = 0; i < size; ++i) parts[i] = {byte_ids_[static_cast<unsigned char>(word[i])], i - 1, i + 1};

  const auto merge_at = [&](int left) -> const Merge* {
    if (left < 0 || parts[left].id == kAbsorbed || parts[left].next == size) return nullptr;
    const auto found = merges_.find(pair_key(parts[left].id, parts[parts[left].next].id));
    return found == merges_.end() ? nullptr : &found->second;
  };
  using Candidate = std::pair<int, int>;  // The rank, and the left part.
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
  const auto consider = [&](int left) {
    if (const Merge* merge = merge_at(left)) candidates.emplace(merge->rank, left);
  };

  for (int i = 0; i < size; ++i) consider(i);
  while (!candidates.empty()) {
    const auto [rank, left] = candidates.top();
    candidates.pop();
    const Merge* merge = merge_at(left);
    if (merge == nullptr || merge->rank != rank) continue;  // One of the two has changed since.
    Part& right = parts[parts[left].next];
    parts[left].id = merge->id;
    parts[left].next = right.next;
    right.id = kAbsorbed;
    if (right.next < size) parts[right.next].previous = left;
    consider(parts[left].previous);
    consider(left);
  }
  for (int i = 0; i < size; i = parts[i].next) ids.push_back(parts[i].id);
}

}  // namespace kinevox
