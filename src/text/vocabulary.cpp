#include "text/vocabulary.h"

#include <bit>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "base/files.h"

namespace kinevox {
namespace {

// Accepts one flat object of ids.
class VocabularyParser final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit VocabularyParser(std::vector<Vocabulary::Token>& tokens) : tokens_(tokens) {}

  bool start_object(std::size_t) override { return !std::exchange(opened_, true); }
  bool end_object() override { return true; }
  bool key(std::string& text) override {
    tokens_.push_back({.text = text});
    return true;
  }
  bool number_unsigned(std::uint64_t id) override {
    if (!opened_ || id > std::numeric_limits<int>::max()) return false;
    tokens_.back().id = static_cast<int>(id);
    return true;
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
  std::vector<Vocabulary::Token>& tokens_;
  bool opened_ = false;
};

std::vector<Vocabulary::Token> read_tokens(const std::filesystem::path& file) {
  const std::string json = read_file(file);
  std::vector<Vocabulary::Token> tokens;
  tokens.reserve(json.size() / 16);
  VocabularyParser parser(tokens);
  if (!nlohmann::json::sax_parse(json, &parser)) {
    throw bad_model_file(file.string(), "is damaged or cut short (it is not a JSON object of token ids)");
  }
  return tokens;
}

}  // namespace

Vocabulary::Vocabulary(const std::filesystem::path& file) : Vocabulary(read_tokens(file)) {}

Vocabulary::Vocabulary(std::vector<Token> tokens) : tokens_(std::move(tokens)) {
  slots_.resize(std::bit_ceil(2 * tokens_.size() + 1));
  for (std::size_t i = 0; i < tokens_.size(); ++i) slot_for(tokens_[i].text) = i + 1;
}

Vocabulary::Token* Vocabulary::find(std::string_view text) {
  const std::uint32_t slot = slot_for(text);
  return slot == 0 ? nullptr : &tokens_[slot - 1];
}

std::uint32_t& Vocabulary::slot_for(std::string_view text) {
  for (std::size_t i = std::hash<std::string_view>()(text);; ++i) {
    std::uint32_t& slot = slots_[i & (slots_.size() - 1)];
    if (slot == 0 || tokens_[slot - 1].text == text) return slot;
  }
}

}  // namespace kinevox
