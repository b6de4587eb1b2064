#include "base/wording.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/strings.h"

namespace kinevox {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c == b[j - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

bool same_name(std::string_view a, std::string_view b) {
  return a.size() == b.size() && lower_case(a) == lower_case(b);
}

std::string suggest(std::string_view typed, const std::vector<std::string>& names) {
  const std::string wanted = lower_case(typed);
  std::vector<std::pair<std::size_t, std::string_view>> near;
  for (const std::string& name : names) {
    if (wanted.size() > 2 * name.size()) continue;
    const std::string lower = lower_case(name);
    const std::size_t distance = edit_distance(wanted, lower);
    const bool part = wanted.size() >= 3 && lower.find(wanted) != std::string::npos;
    if (part || distance <= std::max<std::size_t>(2, wanted.size() / 4)) near.emplace_back(distance, name);
  }
  std::ranges::sort(near);
  near.resize(std::min<std::size_t>(near.size(), 3));
  std::string sentence;
  for (std::size_t i = 0; i < near.size(); ++i) {
    sentence += i == 0 ? "Did you mean " : i + 1 == near.size() ? " or " : ", ";
    sentence += near[i].second;
  }
  return near.empty() ? "" : sentence + "? ";
}

std::string printable(std::string_view text) {
  constexpr std::size_t kLongest = 300;
  std::string line;
  for (const char c : text) {
    if (line.size() >= kLongest && !continues_character(c)) return line + "...";
    const bool blank = static_cast<unsigned char>(c) <= ' ' || c == '\x7F';
    if (!blank || (!line.empty() && line.back() != ' ')) line += blank ? ' ' : c;
  }
  if (line.ends_with(' ')) line.pop_back();
  return line;
}

}  // namespace kinevox
