#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "text/cleaner.h"
#include "text/spoken.h"

namespace kinevox {

// Text that comes piece by piece, such as a language model's reply. It may be cut anywhere between two characters, and
// says the same in the end as `to_spoken` of the whole.
class IncomingText {
 public:
  explicit IncomingText(const std::optional<SpokenStyle>& style) : cleaner_(style) {}  // With none, no clean-up.

  void add(std::string_view text);
  void end();

  // All the text that no later text can change, if it has words. It ends with a sentence or a paragraph, though the
  // first may end with a clause, to start early. It begins with the white space that parts it from the one before.
  std::optional<std::string> take();

 private:
  TextCleaner cleaner_;
  std::string ready_;
  std::size_t wordless_ = 0;  // So many bytes of `ready_` are known to hold no word.
};

}  // namespace kinevox
