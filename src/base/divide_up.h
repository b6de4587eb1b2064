#pragma once

#include <concepts>

namespace kinevox {

// How many groups of `size` it takes to hold `count`, which is not negative.
constexpr auto divide_up(std::integral auto count, std::integral auto size) { return (count + size - 1) / size; }

}  // namespace kinevox
