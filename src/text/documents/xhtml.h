// One page of an EPUB, as a reader would read it aloud. For use inside this folder only.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "text/documents/document.h"
#include "text/documents/xml.h"

namespace kinevox {

struct Page {
  std::vector<Block> blocks;
  std::size_t text_bytes = 0;
  std::size_t linked_bytes = 0;  // Those of them that are in links.
  bool had_notes = false;        // They are left out, as are their marks and the numbers of printed pages.
};

// `chapters` has the title of each that begins here, by the id of its element, or by "" for the page's start. Text of
// over `room` bytes is too_large.
Page read_page(const XmlTree& tree, const std::map<std::string, std::string>& chapters, std::size_t room);

}  // namespace kinevox
