// std::from_chars, also for the floating-point types, which Apple's library lacks before macOS 26.
#pragma once

#include <charconv>
#include <concepts>

namespace kinevox {

std::from_chars_result read_number(const char* first, const char* last, float& value);
std::from_chars_result read_number(const char* first, const char* last, double& value);

std::from_chars_result read_number(const char* first, const char* last, std::integral auto& value) {
  return std::from_chars(first, last, value);
}

}  // namespace kinevox
