// Random cases for a test of a property. A seed gives the same ones with every standard library.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <iterator>
#include <random>

namespace kinevox {

class Chance {
 public:
  explicit Chance(std::uint32_t seed) : bits_(seed) {}

  // Both ends are included, and come often, since that is where mistakes are.
  int between(int least, int most) {
    if (one_in(10)) return one_in(2) ? least : most;
    return least + static_cast<int>(bits_() % (most - least + 1U));
  }

  bool one_in(int count) { return bits_() % count == 0; }

  auto one_of(const auto& choices) { return choices[bits_() % std::size(choices)]; }

 private:
  std::mt19937 bits_;
};

// Stops at the first case that fails. The cases are always the same, but under --gtest_shuffle.
inline void for_cases(int count, const std::function<void(Chance&)>& check) {
  const std::uint32_t run = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0;
  for (int index = 0; index < count && !testing::Test::HasFailure(); ++index) {
    SCOPED_TRACE(testing::Message() << "case " << index);
    Chance chance(run * count + index);
    check(chance);
  }
}

}  // namespace kinevox
