#include "base/numbers.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <string>

namespace kinevox {
namespace {

// strtod() follows the locale's decimal point, and we never leave the C locale's.
template <class T>
std::from_chars_result read_with(T (*convert)(const char*, char**), const char* first, const char* last, T& value) {
  // It would also take spaces or a plus before the number, and hexadecimal.
  const std::string text(first, std::find_if(first, last, [](char c) { return c == 'x' || c == 'X' || c <= ' '; }));
  char* end = nullptr;
  errno = 0;
  const T number = convert(text.c_str(), &end);
  if (end == text.c_str() || text.starts_with('+')) return {first, std::errc::invalid_argument};
  const char* stop = first + (end - text.c_str());
  if (errno == ERANGE && (number == 0 || std::isinf(number))) return {stop, std::errc::result_out_of_range};
  value = number;
  return {stop, std::errc()};
}

}  // namespace

std::from_chars_result read_number(const char* first, const char* last, float& value) {
  return read_with(std::strtof, first, last, value);
}

std::from_chars_result read_number(const char* first, const char* last, double& value) {
  return read_with(std::strtod, first, last, value);
}

}  // namespace kinevox
