// Names with values, in order: headers, a query, a path's parameters, a form's text.
#pragma once

#include <string>
#include <vector>

namespace kinevox::http {

struct Field {
  std::string name;
  std::string value;

  bool operator==(const Field&) const = default;
};

using Fields = std::vector<Field>;

}  // namespace kinevox::http
