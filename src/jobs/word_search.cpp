#include "jobs/word_search.h"

#include <unicase.h>
#include <uninorm.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>
#include <sstream>

namespace kinevox {

std::string fold_case(std::string_view text) {
  if (text.empty()) return "";
  std::size_t size = 0;
  const std::unique_ptr<unsigned char, void (*)(void*)> folded(
      u8_casefold(reinterpret_cast<const unsigned char*>(text.data()), text.size(), /*iso639_language=*/nullptr,
                  UNINORM_NFKC, nullptr, &size),
      std::free);
  if (!folded) throw std::bad_alloc();
  return {folded.get(), folded.get() + size};
}

WordSearch::WordSearch(std::string_view words) {
  std::istringstream stream(fold_case(words));
  for (std::string word; stream >> word;) words_.push_back(word);
}

bool WordSearch::finds(std::string_view text) const {
  const std::string folded = fold_case(text);
  return std::ranges::all_of(words_, [&](const std::string& word) { return folded.find(word) != std::string::npos; });
}

}  // namespace kinevox
