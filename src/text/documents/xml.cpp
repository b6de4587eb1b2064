#include "text/documents/xml.h"

#include <fmt/core.h>
#include <libxml/HTMLparser.h>
#include <libxml/entities.h>
#include <libxml/parser.h>

#include <mutex>
#include <new>
#include <utility>

#include "base/wording.h"
#include "text/documents/archive.h"
#include "text/unicode.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

constexpr std::size_t kLongestLabel = 1000;  // In bytes. It also bounds what an entity can stand for.

std::string_view view(const xmlChar* text) { return text != nullptr ? reinterpret_cast<const char*>(text) : ""; }

std::string local_name(const xmlChar* name) { return lower_case(view(name).substr(view(name).find(':') + 1)); }

bool is_utf8(std::string_view bytes) {
  while (!bytes.empty()) {
    if (take_utf8(bytes) == kInvalidCodePoint) return false;
  }
  return true;
}

void collect(const xmlNode& node, std::string_view name, std::vector<const xmlNode*>& found) {
  for (const xmlNode* child = node.children; child != nullptr; child = child->next) {
    if (child->type != XML_ELEMENT_NODE) continue;
    if (name_of(*child) == name) found.push_back(child);
    collect(*child, name, found);
  }
}

void append_label(const xmlNode* node, std::string& label) {
  for (; node != nullptr && label.size() < kLongestLabel; node = node->next) {
    const std::string characters = characters_of(*node);
    for (std::string_view rest = characters; !rest.empty() && label.size() < kLongestLabel;) {
      label += take_character(rest);
    }
    if (name_of(*node) == "br") label += ' ';
    if (node->type == XML_ELEMENT_NODE) append_label(node->children, label);
  }
}

}  // namespace

XmlTree::XmlTree(std::string_view bytes, std::string_view name) {
  static std::once_flag once;
  std::call_once(once, xmlInitParser);
  const int size = static_cast<int>(bytes.size());
  document_.reset(
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its size is given.
      xmlReadMemory(bytes.data(), size, nullptr, nullptr, XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING));
  if (document_) return;

  const std::unique_ptr<htmlParserCtxt, decltype(&htmlFreeParserCtxt)> parser(htmlNewParserCtxt(), htmlFreeParserCtxt);
  if (!parser) throw std::bad_alloc();
  // Older parsers of HTML take a byte-order mark for text.
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  if (bytes.find('\0') == std::string_view::npos && trim(bytes).starts_with('<')) {
    document_.reset(htmlCtxtReadMemory(parser.get(), bytes.data(), static_cast<int>(bytes.size()), nullptr,
                                       is_utf8(bytes) ? "UTF-8" : nullptr,
                                       HTML_PARSE_NONET | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING));
  }
  const xmlError* error = xmlCtxtGetLastError(parser.get());
  const bool gave_up = error != nullptr && error->level == XML_ERR_FATAL;
  if (!document_ || gave_up || xmlDocGetRootElement(document_.get()) == nullptr) {
    throw damaged_epub(fmt::format("{} cannot be read as XML or HTML", name));
  }
}

std::string name_of(const xmlNode& node) { return node.type == XML_ELEMENT_NODE ? local_name(node.name) : ""; }

std::string attribute(const xmlNode& element, std::string_view name) {
  std::string value;
  for (const xmlAttr* property = element.properties; property != nullptr && value.empty(); property = property->next) {
    if (local_name(property->name) == name) append_label(property->children, value);
  }
  return value;
}

bool has_token(const xmlNode& element, std::string_view name, std::string_view word) {
  const std::string words = fmt::format(" {} ", on_one_line(lower_case(attribute(element, name))));
  return words.find(fmt::format(" {} ", word)) != std::string::npos;
}

std::vector<const xmlNode*> find_all(const xmlNode& node, std::string_view name) {
  std::vector<const xmlNode*> found;
  collect(node, name, found);
  return found;
}

std::string characters_of(const xmlNode& node) {
  if (node.type == XML_TEXT_NODE || node.type == XML_CDATA_SECTION_NODE) return std::string(view(node.content));
  if (node.type != XML_ENTITY_REF_NODE) return "";
  if (const xmlEntity* declared = xmlGetDocEntity(node.doc, node.name)) {
    const std::string_view text = declared->etype == XML_INTERNAL_GENERAL_ENTITY ? view(declared->content) : "";
    return std::string(text.size() <= kLongestLabel && text.find_first_of("&<") == text.npos ? text : "");
  }
  std::string character;  // XHTML's own are declared in a file that is not fetched.
  if (const htmlEntityDesc* known = htmlEntityLookup(node.name)) append_utf8(character, known->value);
  return character;
}

std::string label_of(const xmlNode& node) {
  std::string label;
  append_label(node.children, label);
  return on_one_line(label);
}

std::string on_one_line(std::string_view text) {
  std::string line;
  bool gap = false;
  while (!text.empty()) {
    const char32_t c = take_utf8(text);
    if (c == 0xAD || c == 0x200B || c == 0x2060 || c == 0xFEFF) continue;
    if (is_space(c)) {
      gap = !line.empty();
      continue;
    }
    if (std::exchange(gap, false)) line += ' ';
    append_utf8(line, c == kInvalidCodePoint ? 0xFFFD : c);
  }
  return line;
}

}  // namespace kinevox
