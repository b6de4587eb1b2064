#include "text/incoming.h"

#include <utility>

#include "text/unicode.h"

namespace kinevox {

void IncomingText::add(std::string_view text) { cleaner_.add(text, ready_); }

void IncomingText::end() { cleaner_.end(ready_); }

std::optional<std::string> IncomingText::take() {
  if (!has_words(std::string_view(ready_).substr(wordless_))) {
    wordless_ = ready_.size();
    return std::nullopt;
  }
  wordless_ = 0;
  return std::exchange(ready_, {});
}

}  // namespace kinevox
