// What `to_spoken` and `IncomingText` share. Text passes a character at a time through two stages that keep state, the
// first for Markdown's blocks and the second to cut fragments. Each fragment is then rewritten by itself. So the result
// cannot depend on how the text arrived, and since a fragment's size is bounded, the time is linear.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "text/blocks.h"
#include "text/fragments.h"
#include "text/language.h"
#include "text/spoken.h"

namespace kinevox {

class TextCleaner {
 public:
  explicit TextCleaner(const std::optional<SpokenStyle>& style);  // With none, it only cuts.

  // Both append to `out` the text that has become final.
  void add(std::string_view text, std::string& out);
  void end(std::string& out);

 private:
  void cut(std::string_view text, std::string& out);
  void write(const Fragment& fragment, std::string& out);
  std::string rewrite(std::string_view text, bool starts_sentence) const;

  std::optional<SpokenStyle> style_;
  const Language* language_ = nullptr;
  bool guess_language_ = false;
  BlockReader blocks_;
  FragmentCutter cutter_;
  std::string gap_;           // White space that waits for the next word.
  bool block_ended_ = false;  // If so, a blank line stands for that space.
  bool begun_ = false;        // Whether anything was written.
  std::string emoji_;         // The names of those met before that.
};

}  // namespace kinevox
