#include "base/random.h"

#include <cmath>
#include <numbers>

namespace kinevox {
namespace {

std::uint32_t low(std::uint64_t x) { return static_cast<std::uint32_t>(x); }
std::uint32_t high(std::uint64_t x) { return static_cast<std::uint32_t>(x >> 32); }

}  // namespace

std::array<std::uint32_t, 4> philox(std::array<std::uint32_t, 4> counter, std::uint64_t key) {
  std::uint32_t k0 = low(key);
  std::uint32_t k1 = high(key);
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t a = std::uint64_t{0xD2511F53} * counter[0];
    const std::uint64_t b = std::uint64_t{0xCD9E8D57} * counter[2];
    counter = {high(b) ^ counter[1] ^ k0, low(b), high(a) ^ counter[3] ^ k1, low(a)};
    k0 += 0x9E3779B9;
    k1 += 0xBB67AE85;
  }
  return counter;
}

Random Random::fork(std::uint64_t index) const {
  // The third word keeps these blocks apart from those that are drawn.
  const auto block = philox({low(index), high(index), 1, 0}, key_);
  return Random(std::uint64_t{block[1]} << 32 | block[0]);
}

std::array<float, 4> Random::next_block() {
  const auto block = philox({low(counter_), high(counter_), 0, 0}, key_);
  ++counter_;
  const auto unit = [](std::uint32_t bits) { return static_cast<float>(bits >> 8) * 0x1p-24F; };
  return {unit(block[0]), unit(block[1]), unit(block[2]), unit(block[3])};
}

std::vector<float> Random::uniform(std::size_t count) {
  std::vector<float> draws;
  draws.reserve(count + 3);
  while (draws.size() < count) {
    for (const float u : next_block()) draws.push_back(u);
  }
  draws.resize(count);
  return draws;
}

std::vector<float> Random::normal(std::size_t count) {
  std::vector<float> draws = uniform(count + count % 2);
  for (std::size_t i = 0; i < draws.size(); i += 2) {  // Box and Muller's transform.
    const float radius = std::sqrt(-2 * std::log(1 - draws[i]));
    const float angle = 2 * std::numbers::pi_v<float> * draws[i + 1];
    draws[i] = radius * std::cos(angle);
    draws[i + 1] = radius * std::sin(angle);
  }
  draws.resize(count);
  return draws;
}

}  // namespace kinevox
