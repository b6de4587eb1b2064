#include "base/random.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

namespace kinevox {
namespace {

using Block = std::array<std::uint32_t, 4>;

// From kat_vectors of Random123, by the cipher's authors. The key's first word is the low one here.
TEST(Philox, GivesThePublishedAnswers) {
  EXPECT_EQ(philox({0, 0, 0, 0}, 0), (Block{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(philox({0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff}, 0xffffffff'ffffffff),
            (Block{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0'a4093822),
            (Block{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(Random, ASeedRepeatsAndAnotherDiffers) {
  EXPECT_EQ(Random(7).uniform(9), Random(7).uniform(9));
  EXPECT_NE(Random(7).uniform(9), Random(8).uniform(9));
  EXPECT_NE(Random(7).uniform(9), Random(7 + (std::uint64_t{1} << 32)).uniform(9));
}

TEST(Random, AForkDependsOnItsIndexAndNotOnEarlierDraws) {
  Random used(7);
  const std::vector<float> drawn = used.uniform(8);
  EXPECT_NE(used.uniform(8), drawn);
  EXPECT_EQ(used.fork(3).uniform(8), Random(7).fork(3).uniform(8));
  EXPECT_NE(used.fork(3).uniform(8), used.fork(4).uniform(8));
  EXPECT_NE(used.fork(0).uniform(8), drawn);
}

double moment(const std::vector<float>& draws, int order) {
  double sum = 0;
  for (const float x : draws) sum += std::pow(x, order);
  return sum / static_cast<double>(draws.size());
}

// Each bound is about four standard errors.
TEST(Random, DrawsHaveTheMomentsOfTheirDistributions) {
  const std::vector<float> uniform = Random(1).uniform(100'001);
  ASSERT_EQ(uniform.size(), 100'001U);
  EXPECT_GE(std::ranges::min(uniform), 0);
  EXPECT_LT(std::ranges::max(uniform), 1);
  EXPECT_NEAR(moment(uniform, 1), 1.0 / 2, 0.004);
  EXPECT_NEAR(moment(uniform, 2), 1.0 / 3, 0.004);

  const std::vector<float> normal = Random(1).normal(100'001);
  ASSERT_EQ(normal.size(), 100'001U);
  EXPECT_NEAR(moment(normal, 1), 0, 0.013);
  EXPECT_NEAR(moment(normal, 2), 1, 0.018);
  EXPECT_NEAR(moment(normal, 4), 3, 0.125);
}

}  // namespace
}  // namespace kinevox
