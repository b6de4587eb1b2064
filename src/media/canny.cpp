#include "media/canny.h"

#include <algorithm>
#include <cstdlib>

namespace kinevox {
namespace {

constexpr int kWeak = 100, kStrong = 200;
constexpr int kGrid = 64;

// One value for each pixel, and for a border of one pixel around them.
template <class Value>
struct Plane {
  explicit Plane(Size size) : stride(size.width + 2), values(static_cast<std::size_t>(stride) * (size.height + 2)) {}

  int index(int x, int y) const { return (y + 1) * stride + x + 1; }

  int stride;
  std::vector<Value> values;
};

// By BT.601's weights, in 15 bits. The picture's outer pixels are repeated out to `size`, and into the border.
Plane<std::uint8_t> grey_of(const Picture& picture, Size size) {
  Plane<std::uint8_t> grey(size);
  for (int y = -1; y <= size.height; ++y) {
    const std::size_t row = std::size_t{3} * picture.size.width * std::clamp(y, 0, picture.size.height - 1);
    for (int x = -1; x <= size.width; ++x) {
      const std::uint8_t* rgb = &picture.rgb[row + 3 * std::clamp(x, 0, picture.size.width - 1)];
      grey.values[grey.index(x, y)] = (9798 * rgb[0] + 19235 * rgb[1] + 3735 * rgb[2] + (1 << 14)) >> 15;
    }
  }
  return grey;
}

struct Gradient {
  std::int16_t x = 0, y = 0;

  int strength() const { return std::abs(x) + std::abs(y); }
};

// Sobel's, and zero in the border.
Plane<Gradient> gradients_of(const Plane<std::uint8_t>& grey, Size size) {
  Plane<Gradient> gradients(size);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const std::uint8_t* here = &grey.values[grey.index(x, y)];
      const auto slope = [&](int along, int across) {
        const auto smoothed = [&](const std::uint8_t* p) { return p[-across] + 2 * p[0] + p[across]; };
        return static_cast<std::int16_t>(smoothed(here + along) - smoothed(here - along));
      };
      gradients.values[gradients.index(x, y)] = {slope(1, grey.stride), slope(grey.stride, 1)};
    }
  }
  return gradients;
}

// Whether it is stronger than its two neighbours in its own direction, to the nearest eighth of a turn. Of two equals
// in a row or a column, the first is.
bool is_ridge(const Gradient* here, int stride) {
  constexpr int kOne = 1 << 15;
  constexpr int kTangent = 13573;  // Of 22.5°. That of 67.5° is greater by 2.
  const int run = std::abs(here->x), rise = std::abs(here->y) * kOne;
  const bool level = rise < run * kTangent;
  const bool diagonal = !level && rise <= run * (kTangent + 2 * kOne);
  const int step = level ? 1 : stride + (!diagonal ? 0 : (here->x < 0) == (here->y < 0) ? 1 : -1);
  const int strength = here->strength(), next = here[step].strength();
  return strength > here[-step].strength() && (diagonal ? strength > next : strength >= next);
}

enum class Mark : std::uint8_t { none, weak, edge };

// Strong ridges are edges, and so are the weak ones that are joined to them.
Plane<Mark> trace(const Plane<Gradient>& gradients, Size size) {
  Plane<Mark> marks(size);
  std::vector<int> open;
  const auto add = [&](int index) {
    marks.values[index] = Mark::edge;
    open.push_back(index);
  };
  for (int index = 0; index < std::ssize(gradients.values); ++index) {
    const Gradient& gradient = gradients.values[index];
    if (gradient.strength() <= kWeak || !is_ridge(&gradient, gradients.stride)) continue;
    marks.values[index] = Mark::weak;
    if (gradient.strength() > kStrong) add(index);
  }
  while (!open.empty()) {
    const int index = open.back();
    open.pop_back();
    for (const int row : {index - marks.stride, index, index + marks.stride}) {
      for (const int neighbour : {row - 1, row, row + 1}) {
        if (marks.values[neighbour] == Mark::weak) add(neighbour);
      }
    }
  }
  return marks;
}

}  // namespace

Picture canny(const Picture& picture) {
  const auto on_grid = [](int side) { return (side + kGrid - 1) / kGrid * kGrid; };
  const Size padded = {.width = on_grid(picture.size.width), .height = on_grid(picture.size.height)};
  const Plane<Mark> marks = trace(gradients_of(grey_of(picture, padded), padded), padded);
  Picture edges = {.size = picture.size, .rgb = std::vector<std::uint8_t>(picture.rgb.size())};
  auto out = edges.rgb.begin();
  for (int y = 0; y < picture.size.height; ++y) {
    for (int x = 0; x < picture.size.width; ++x) {
      out = std::fill_n(out, 3, marks.values[marks.index(x, y)] == Mark::edge ? 255 : 0);
    }
  }
  return edges;
}

}  // namespace kinevox
