// A place in a text, for small parsers. It is a value: to try a reading, copy it.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace kinevox {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_ascii_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
inline bool starts_with_digit(std::string_view text) { return !text.empty() && is_digit(text.front()); }

inline bool is_any(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

class Scanner {
 public:
  explicit Scanner(std::string_view text, std::size_t position = 0) : text_(text), position_(position) {}

  std::string_view before() const { return text_.substr(0, position_); }
  std::string_view rest() const { return text_.substr(position_); }

  // Each of these moves past what it finds.
  bool eat(std::string_view literal) {
    if (!rest().starts_with(literal)) return false;
    position_ += literal.size();
    return true;
  }
  bool eat_any(std::initializer_list<std::string_view> literals) {
    return std::ranges::any_of(literals, [this](std::string_view literal) { return eat(literal); });
  }
  bool eat_space() { return eat_any({" ", "\n", "\u00A0", "\u202F", "\u2009"}); }
  std::string_view digits() { return run_of(is_digit); }
  std::string_view letters() { return run_of(is_ascii_letter); }

  // The digits after `separator`. If there are none, it stays where it is.
  std::string_view digits_after(std::string_view separator) {
    return rest().starts_with(separator) && starts_with_digit(rest().substr(separator.size())) && eat(separator)
               ? digits()
               : std::string_view();
  }

 private:
  std::string_view run_of(bool (*belongs)(char)) {
    const std::size_t start = position_;
    while (position_ < text_.size() && belongs(text_[position_])) ++position_;
    return text_.substr(start, position_ - start);
  }

  std::string_view text_;
  std::size_t position_;
};

}  // namespace kinevox
