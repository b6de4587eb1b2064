// Markdown's blocks, read from the start of each line, since a whole document is not there to parse while it arrives.
// Where CommonMark would lose prose, this differs: indented text is no code, and an item keeps its number.
#pragma once

#include <string>
#include <string_view>

namespace kinevox {

// Stands before and after a heading, an item, a table's row and a line of code. It is Unicode's paragraph separator.
inline constexpr std::string_view kBlockEnd = "\u2029";

class BlockReader {
 public:
  // Both give the text that follows from it, with only inline markup left. The view lasts until the next call.
  std::string_view add(std::string_view character);
  std::string_view end();

 private:
  enum class Block { paragraph, item, line };  // An item goes on over wrapped lines.

  bool needs_whole_line() const;
  void read_head(bool whole);
  void read_code(std::string_view line);
  bool read_whole_line(std::string_view line);
  bool take_marker(std::string_view& line) const;
  void begin(Block block);
  void end_line();

  std::string out_;
  std::string head_;       // The start of the line, until its kind is clear.
  bool lettered_ = false;  // Whether it has a letter.
  bool in_body_ = false;   // Past the head.
  bool after_return_ = false;
  bool after_text_ = false;  // Whether the line before was part of a paragraph.
  bool in_table_ = false;
  Block block_ = Block::paragraph;
  std::string fence_;  // What opened the code that the line is in.
};

}  // namespace kinevox
