#include "cli/qualify/clip_size.h"

#include <regex>

#include "request/checks.h"

namespace kinevox {

ClipSize parse_clip_size(const std::string& text) {
  std::smatch parts;
  if (!std::regex_match(text, parts, std::regex(R"((\d{1,9})[xX](\d{1,9})[xX](\d{1,9}))"))) {
    throw refusal("size", fmt::format("'{}' is not understood.", text),
                  "Give the width, the height and the frames, like 896x512x121.");
  }
  const ClipSize size{{std::stoi(parts[1]), std::stoi(parts[2])}, std::stoi(parts[3])};
  try {
    validate({.prompt = "any", .size = size.picture, .frames = size.frames});
  } catch (const Error& error) {
    throw refusal("size", error.details().cause, error.details().remedy);
  }
  return size;
}

std::string to_string(const ClipSize& size) {
  return fmt::format("{}x{}x{}", size.picture.width, size.picture.height, size.frames);
}

}  // namespace kinevox
