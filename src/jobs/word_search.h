// Finding what a person typed in a text, whatever its case and its Unicode form.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kinevox {

// Case-folded, in NFKC.
std::string fold_case(std::string_view text);

class WordSearch {
 public:
  explicit WordSearch(std::string_view words);

  bool empty() const { return words_.empty(); }

  // Whether every word is in `text`, if only as a part of a longer one.
  bool finds(std::string_view text) const;

 private:
  std::vector<std::string> words_;
};

}  // namespace kinevox
