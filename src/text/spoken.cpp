#include "text/spoken.h"

#include "text/cleaner.h"

namespace kinevox {

std::string to_spoken(std::string_view text, const SpokenStyle& style) {
  TextCleaner cleaner(style);
  std::string spoken;
  cleaner.add(text, spoken);
  cleaner.end(spoken);
  return spoken;
}

}  // namespace kinevox
