// libxml2's trees, read without regard to namespaces. For use inside this folder only.
#pragma once

#include <libxml/tree.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace kinevox {

// Nothing outside `bytes` is read, and no entity is expanded within another.
class XmlTree {
 public:
  // What is not well-formed is read as HTML, as reading systems do. Errors call it `name`.
  XmlTree(std::string_view bytes, std::string_view name);

  const xmlNode& root() const { return *xmlDocGetRootElement(document_.get()); }

 private:
  std::unique_ptr<xmlDoc, decltype(&xmlFreeDoc)> document_{nullptr, xmlFreeDoc};
};

// Without its prefix, and in lower case. Empty for all but an element.
std::string name_of(const xmlNode& node);

// Empty if it has none. `name` is in lower case.
std::string attribute(const xmlNode& element, std::string_view name);

// Whether `word` is among those of the attribute.
bool has_token(const xmlNode& element, std::string_view name, std::string_view word);

// The elements of this name at any depth below `node`, in order.
std::vector<const xmlNode*> find_all(const xmlNode& node, std::string_view name);

// What a text node or an entity stands for. Empty for other nodes.
std::string characters_of(const xmlNode& node);

// As much of all the text below `node` as a title could be, with single spaces.
std::string label_of(const xmlNode& node);

// With single spaces, and without soft hyphens and other marks for line breaking.
std::string on_one_line(std::string_view text);

}  // namespace kinevox
