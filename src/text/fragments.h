// Cuts text, as it arrives, into fragments that can be rewritten and said by themselves: sentences, mostly. A cut
// depends only on the text up to it and the next visible character. No fragment is much over 4 KiB.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace kinevox {

struct Fragment {
  std::string text;  // Together they are the whole text.
  bool starts_sentence = true;
};

class FragmentCutter {
 public:
  std::optional<Fragment> add(std::string_view character);
  Fragment end() { return cut(text_.size()); }

 private:
  std::optional<Fragment> after_word(std::size_t end);
  std::optional<Fragment> after_visible(char32_t c, std::size_t start);
  void follow_markup(char32_t c);
  bool in_markup() const { return text_.size() < markup_limit_; }
  bool may_cut_clause(std::size_t end) const;
  Fragment cut(std::size_t size, bool ends_sentence = true);

  std::string text_;
  bool starts_sentence_ = true;
  bool first_ = true;  // No words were given yet.
  char32_t previous_ = ' ';
  int line_breaks_ = 0;           // Since the last visible character.
  std::size_t unsure_stop_ = 0;   // A sentence ends here if a capital follows.
  bool in_quote_ = false;         // Of Chinese or Japanese.
  char32_t markup_closer_ = 0;    // What ends the link, code or tag that is open.
  std::size_t markup_limit_ = 0;  // At this size it is taken for a stray bracket.
};

}  // namespace kinevox
