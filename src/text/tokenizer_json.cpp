#include "text/tokenizer_json.h"

#include <limits>
#include <nlohmann/json.hpp>

#include "base/error.h"

namespace kinevox {
namespace {

constexpr std::size_t kMostDepth = 16;

// Each event returns false if it does not belong where it is.
class TokenizerParser final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit TokenizerParser(TokenizerJson& result) : result_(result) {}

  bool start_object(std::size_t) override {
    if (part_ == Part::added_tokens) result_.added_tokens.emplace_back();
    return open();
  }
  bool start_array(std::size_t) override { return !keys_.empty() && open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close() && result_.merges.size() % 2 == 0; }

  bool key(std::string& name) override {
    keys_.back() = name;
    return true;
  }

  bool string(std::string& text) override {
    if (part_ == Part::merges) return add_merge(text);
    if (!is_in_added_token()) return set(text);
    if (keys_.back() == "content") result_.added_tokens.back().content = text;
    return true;
  }

  bool number_unsigned(std::uint64_t number) override {
    if (part_ == Part::settings) return set(std::to_string(number));
    if (number > std::numeric_limits<int>::max()) return false;
    if (part_ == Part::vocabulary) {
      result_.tokens.push_back({.text = keys_.back(), .id = static_cast<int>(number)});
    } else if (is_in_added_token() && keys_.back() == "id") {
      result_.added_tokens.back().id = static_cast<int>(number);
    }
    return part_ != Part::merges;
  }

  bool boolean(bool value) override {
    if (!is_in_added_token()) return set(value ? "true" : "false");
    if (value && keys_.back() != "special") result_.added_tokens.back().is_plain = false;
    return true;
  }

  bool null() override { return part_ == Part::settings; }
  bool number_integer(std::int64_t number) override { return set(std::to_string(number)); }
  bool number_float(double, const std::string& text) override { return set(text); }
  bool binary(binary_t&) override { return false; }
  bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception&) override { return false; }

 private:
  enum class Part { settings, added_tokens, vocabulary, merges };

  bool open() {
    if (part_ == Part::settings) {
      const std::string place = path();
      if (place == "added_tokens") part_ = Part::added_tokens;
      if (place == "model.vocab") part_ = Part::vocabulary;
      if (place == "model.merges") part_ = Part::merges;
      part_depth_ = keys_.size();
    }
    keys_.emplace_back();
    return keys_.size() <= kMostDepth;
  }

  bool close() {
    keys_.pop_back();
    if (keys_.size() == part_depth_) part_ = Part::settings;
    return true;
  }

  std::string path() const {
    std::string joined;
    for (const std::string& key : keys_) {
      if (!key.empty()) joined.append(joined.empty() ? "" : ".").append(key);
    }
    return joined;
  }

  bool is_in_added_token() const { return part_ == Part::added_tokens && !result_.added_tokens.empty(); }

  bool set(const std::string& value) {
    if (part_ != Part::settings || keys_.empty()) return false;
    result_.settings[path()] = value;
    return true;
  }

  // One of the pair ["left", "right"], or the older "left right".
  bool add_merge(const std::string& text) {
    if (keys_.size() > part_depth_ + 1) {
      result_.merges.push_back(text);
      return true;
    }
    const std::size_t space = text.find(' ');
    if (space == std::string::npos) return false;
    result_.merges.push_back(text.substr(0, space));
    result_.merges.push_back(text.substr(space + 1));
    return true;
  }

  TokenizerJson& result_;
  std::vector<std::string> keys_;  // The latest of each open object; empty for a list.
  Part part_ = Part::settings;
  std::size_t part_depth_ = 0;
};

}  // namespace

TokenizerJson parse_tokenizer_json(std::string_view text, std::string_view file) {
  TokenizerJson result;
  TokenizerParser parser(result);
  if (!nlohmann::json::sax_parse(text, &parser)) {
    throw bad_model_file(file, "is damaged or cut short (it is not the JSON of a BPE tokenizer)");
  }
  return result;
}

}  // namespace kinevox
