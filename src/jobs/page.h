// Listing by cursor, in the order of creation.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kinevox {

struct PageQuery {
  std::optional<std::string> after;  // The id of the last item seen, which need no longer exist.
  int limit = 20;                    // At least 1.
  bool newest_first = true;
};

template <typename Item>
struct Page {
  std::vector<Item> items;
  bool has_more = false;
};

}  // namespace kinevox
