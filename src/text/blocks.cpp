#include "text/blocks.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "text/scanner.h"
#include "text/unicode.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

constexpr std::size_t kHeadLimit = 4096;

std::string_view without_indent(std::string_view line) {
  return line.substr(std::min(line.size(), line.find_first_not_of(" \t")));
}

// ">5" is a comparison.
std::string_view without_quote_marks(std::string_view line) {
  for (line = without_indent(line); line.starts_with('>') && !starts_with_digit(line.substr(1));) {
    line = without_indent(line.substr(1));
  }
  return line;
}

// The run of backticks or tildes that opens or closes code, if the line has one.
std::string_view fence_of(std::string_view line) {
  if (!line.starts_with("```") && !line.starts_with("~~~")) return {};
  const std::string_view fence = line.substr(0, line.find_first_not_of(line.front()));
  const std::string_view info = trim(line.substr(fence.size()));
  return info.find(line.front()) == std::string_view::npos ? fence : std::string_view();
}

// "[1]: https://example.com", which gives a link elsewhere its address.
bool defines_link(std::string_view line) {
  const std::size_t end = line.find("]:");
  if (!line.starts_with('[') || line.starts_with("[^") || end != line.find(']') || end == line.npos) return false;
  Scanner address(trim(line.substr(end + 2)));
  if (!address.eat_any({"http://", "https://", "<http", "mailto:", "./", "/", "#"})) return false;
  const std::size_t space = address.rest().find(' ');
  return space == line.npos || Scanner(address.rest().substr(space + 1)).eat_any({"\"", "'", "("});
}

std::string join_cells(std::string_view row) {
  std::string cells;
  for (std::size_t start = 0, end = 0; end <= row.size(); ++end) {
    if (end < row.size() && (row[end] != '|' || (end > 0 && row[end - 1] == '\\'))) continue;
    const std::string_view cell = trim(row.substr(start, end - start));
    if (!cell.empty()) cells.append(cells.empty() ? "" : ", ").append(cell);
    start = end + 1;
  }
  return cells;
}

}  // namespace

std::string_view BlockReader::add(std::string_view character) {
  out_.clear();
  if (std::exchange(after_return_, character == "\r") && character == "\n") return out_;
  if (character == "\n" || character == "\r") {
    end_line();
    out_ += '\n';
  } else if (in_body_) {
    out_ = character;
  } else {
    head_ += character;
    const bool first_letter = !lettered_ && u_isalpha(take_utf8(character)) != 0;
    lettered_ |= first_letter;
    if ((first_letter && !needs_whole_line()) || head_.size() >= kHeadLimit) read_head(/*whole=*/false);
  }
  return out_;
}

std::string_view BlockReader::end() {
  out_.clear();
  end_line();
  if (block_ == Block::item) begin(Block::paragraph);
  return out_;
}

bool BlockReader::needs_whole_line() const {
  return !fence_.empty() || in_table_ || head_.find_first_of("|[") != head_.npos || head_.find("```") != head_.npos ||
         head_.find("~~~") != head_.npos;
}

void BlockReader::read_head(bool whole) {
  in_body_ = true;
  std::string_view line = without_quote_marks(head_);
  if (!fence_.empty()) return read_code(line);
  if (whole && read_whole_line(trim(line))) {
    after_text_ = false;
    return;
  }
  in_table_ = false;
  if (take_marker(line)) {
    begin(Block::item);
    while (!starts_with_digit(line) && take_marker(line)) continue;
  } else if (line.size() == without_indent(head_).size()) {
    line = head_;  // Prose keeps its indent.
  }
  const std::string_view text = without_indent(line);
  if (whole && !fence_of(text).empty()) {
    fence_ = fence_of(text);
    return begin(Block::paragraph);
  }
  const std::size_t level = text.find_first_not_of('#');
  if (level >= 1 && level <= 6 && text[level] == ' ') {
    begin(Block::line);
    line = text.substr(level);
  }
  out_ += line;
  after_text_ = block_ != Block::line;
}

// Code is read for its names, numbers and operators.
void BlockReader::read_code(std::string_view line) {
  if (line.starts_with(fence_) && consists_of(trim(line), fence_)) {
    fence_.clear();
    return;
  }
  if (!has_words(line)) return;
  begin(Block::line);
  for (const char c : without_indent(head_)) {
    if (std::string_view("()[]{};_`\\ \t").find(c) == std::string_view::npos) {
      out_.append(c == '<' ? "\\" : "").push_back(c);
    } else if (!out_.ends_with(' ')) {
      out_ += ' ';
    }
    if (out_.ends_with(" :") || out_.ends_with(" ,")) out_.erase(out_.size() - 2, 1);
  }
}

// Reads a blank line, a rule, a row or a link's definition, and says whether it was one.
bool BlockReader::read_whole_line(std::string_view line) {
  const bool piped = line.find('|') != line.npos;
  if (line.empty()) {
    if (block_ == Block::item) begin(Block::paragraph);
    if (trim(head_).empty()) out_ += head_;
    in_table_ = false;
  } else if (piped && consists_of(line, "|-: \t")) {
    begin(Block::paragraph);
    in_table_ = true;
  } else if (piped && (in_table_ || (line.starts_with('|') && line.ends_with('|')))) {
    begin(Block::line);
    out_ += join_cells(line);
  } else if ((line.size() >= 3 && consists_of(line, "-*_= \t")) || defines_link(line)) {
    begin(Block::paragraph);
  } else {
    return false;
  }
  return true;
}

// Whether an item starts here. Its bullet or box is taken off, but not its number.
bool BlockReader::take_marker(std::string_view& line) const {
  Scanner s(line);
  if (const std::string_view number = s.digits(); !number.empty()) {
    const bool wrapped = after_text_ && block_ == Block::paragraph && number != "1";
    return number.size() <= 3 && !wrapped && s.eat_any({". ", ") "});
  }
  if (const std::size_t end = line.find("]: "); line.starts_with("[^") && end != line.npos && end == line.find(']')) {
    line.remove_prefix(end + 3);  // A footnote.
    return true;
  }
  if (!s.eat_any({"-", "*", "+", "•", "◦", "▪"}) || !s.eat_any({" ", "\t"})) return false;
  s.eat_any({"[ ] ", "[x] ", "[X] "});
  line = without_indent(s.rest());
  return true;
}

void BlockReader::begin(Block block) {
  out_ += kBlockEnd;
  block_ = block;
  after_text_ = false;
}

void BlockReader::end_line() {
  if (!in_body_) read_head(/*whole=*/true);
  if (block_ == Block::line) begin(Block::paragraph);
  head_.clear();
  in_body_ = lettered_ = false;
}

}  // namespace kinevox
