#include "text/documents/xhtml.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "base/wording.h"
#include "text/documents/archive.h"
#include "text/scanner.h"
#include "text/unicode.h"

namespace kinevox {
namespace {

// EPUB 3 says what an element is by its type or its role. EPUB 2 has only the customs of class names.
class Meanings {
 public:
  explicit Meanings(const xmlNode& element) {
    for (const char* name : {"type", "role"}) stated_ += on_one_line(lower_case(attribute(element, name))) + " ";
    classes_ += on_one_line(lower_case(attribute(element, "class"))) + " ";
  }

  bool is(std::initializer_list<std::string_view> words) const {
    return has(stated_, " ", words) || has(stated_, " doc-", words);
  }
  bool is_or_looks(std::initializer_list<std::string_view> words) const {
    return is(words) || has(classes_, " ", words);
  }

 private:
  static bool has(const std::string& list, const std::string& before, std::initializer_list<std::string_view> words) {
    return !trim(list).empty() && std::ranges::any_of(words, [&](std::string_view word) {
      return list.find(std::string(before).append(word).append(" ")) != std::string::npos;
    });
  }

  std::string stated_ = " ", classes_ = " ";
};

bool is_short(const xmlNode& element) { return label_of(element).size() <= 16; }

// A link such as [12], * or a raised 3.
bool is_note_mark(const xmlNode& link) {
  if (attribute(link, "href").empty()) return false;
  const std::string label = label_of(link);
  if (label.size() > 8) return false;
  return label.starts_with('[') || is_any(label, {"*", "**", "†", "‡"}) || name_of(*link.parent) == "sup" ||
         !find_all(link, "sup").empty();
}

bool is_hidden(const xmlNode& element) {
  for (const xmlAttr* property = element.properties; property != nullptr; property = property->next) {
    if (xmlStrcasecmp(property->name, BAD_CAST "hidden") == 0) return true;
  }
  std::string style = lower_case(attribute(element, "style"));
  std::erase(style, ' ');
  return style.find("display:none") != std::string::npos;
}

class PageReader {
 public:
  PageReader(std::map<std::string, std::string> chapters, std::size_t room)
      : chapters_(std::move(chapters)), room_(room) {}

  Page read(const xmlNode& root) && {
    const std::size_t listed = chapters_.size();
    begin_chapter("");
    visit(root, /*muted=*/false);
    end_block();
    if (listed > 0 && chapters_.size() == listed) {  // The contents point at ids that the page lacks.
      page_.blocks.insert(page_.blocks.begin(), {.kind = Block::Kind::chapter, .text = chapters_.begin()->second});
    }
    return std::move(page_);
  }

 private:
  // What is left out is still searched for the starts of chapters.
  void visit(const xmlNode& node, bool muted) {
    const std::string name = name_of(node);
    if (name.empty()) return add(muted ? "" : characters_of(node));
    muted = muted || is_left_out(node, name);
    const bool heading = !muted && name.size() == 2 && name[0] == 'h' && name[1] >= '1' && name[1] <= '6';
    const bool block = heading || (!muted && level_ == 0 && cells_ == 0 && is_block(name));
    const bool cell = !muted && (name == "td" || name == "th") && label_of(node).size() < 200;  // Or it is for layout.

    if (block) end_block();
    for (const std::string& id : {attribute(node, "id"), name == "a" ? attribute(node, "name") : ""}) {
      if (!id.empty()) begin_chapter(id);
    }
    if (heading) level_ = name[1] - '0';
    if (!muted) open(node, name, cell);
    cells_ += cell ? 1 : 0;
    const std::size_t before = page_.text_bytes;
    for (const xmlNode* child = node.children; child != nullptr; child = child->next) visit(*child, muted);
    if (name == "a" && !attribute(node, "href").empty()) page_.linked_bytes += page_.text_bytes - before;
    cells_ -= cell ? 1 : 0;
    if (block) end_block();
    if (heading) level_ = 0;
  }

  void open(const xmlNode& element, std::string_view name, bool cell) {
    if (name == "hr") page_.blocks.push_back({.kind = Block::Kind::scene});
    if (name == "img" && level_ > 0) add(attribute(element, "alt"));
    if (name == "sup" && !text_.empty() && is_digit(text_.back()) && starts_with_digit(label_of(element))) add("^");
    if (cell && !trim(text_).empty() && !label_of(element).empty()) text_ = std::string(trim(text_)) + ",";
    if (cell || name == "br" || is_block(name)) add(" ");
  }

  static bool is_block(std::string_view name) {
    return is_any(name, {"address", "article", "aside",      "blockquote", "body",   "caption", "center", "dd",
                         "div",     "dt",      "figcaption", "figure",     "footer", "header",  "hr",     "li",
                         "ol",      "p",       "pre",        "section",    "table",  "tr",      "ul"});
  }

  bool is_left_out(const xmlNode& element, std::string_view name) {
    if (is_any(name, {"head", "script", "style", "nav", "rt", "rp", "svg", "audio", "video", "annotation",
                      "annotation-xml", "template"})) {
      return true;
    }
    if (element.properties == nullptr) return false;
    const Meanings meanings(element);
    if (meanings.is_or_looks({"footnote", "footnotes", "endnote", "endnotes", "rearnote", "rearnotes"})) {
      page_.had_notes = true;
      return true;
    }
    // A class such as "pagebreak" may also be that of a paragraph which begins a page.
    return meanings.is({"toc", "landmarks", "page-list", "pagelist", "noteref", "backlink"}) ||
           ((meanings.is({"pagebreak"}) || meanings.is_or_looks({"pagenum", "pageno", "page-number", "noteref"})) &&
            is_short(element)) ||
           (name == "a" && is_note_mark(element)) || is_hidden(element);
  }

  void add(std::string_view text) {
    page_.text_bytes += text.size();
    if (page_.text_bytes > room_) throw too_much_text();
    text_ += text;
  }

  void end_block() {
    std::string text = on_one_line(std::exchange(text_, {}));
    if (text.empty()) return;
    const auto kind = !has_words(text) ? Block::Kind::scene : level_ > 0 ? Block::Kind::heading : Block::Kind::text;
    page_.blocks.push_back({.kind = kind, .text = std::move(text), .level = level_});
  }

  // An id within a sentence begins the chapter at the start of its paragraph.
  void begin_chapter(const std::string& id) {
    auto chapter = chapters_.extract(id);
    if (chapter.empty()) return;
    if (level_ == 0 && cells_ == 0 && trim(text_).ends_with('.')) end_block();
    page_.blocks.push_back({.kind = Block::Kind::chapter, .text = std::move(chapter.mapped())});
  }

  std::map<std::string, std::string> chapters_;
  std::size_t room_;
  Page page_;
  std::string text_;  // Since the last block.
  int level_ = 0;     // Of the heading that is open.
  int cells_ = 0;     // Those that are open.
};

}  // namespace

Page read_page(const XmlTree& tree, const std::map<std::string, std::string>& chapters, std::size_t room) {
  return PageReader(chapters, room).read(tree.root());
}

}  // namespace kinevox
