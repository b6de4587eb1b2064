#pragma once

#include <string>
#include <string_view>

namespace kinevox {

inline std::string repeat(std::string_view unit, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += unit;
  return text;
}

}  // namespace kinevox
