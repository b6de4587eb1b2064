// Counter-based random numbers (Philox 4x32-10), drawn on the host so that a seed means the same on every device.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace kinevox {

class Random {
 public:
  explicit Random(std::uint64_t seed) : key_(seed) {}

  // An independent generator, decided by this one's seed and `index` alone: what was drawn so far does not matter.
  Random fork(std::uint64_t index) const;

  // The next `count` draws from [0, 1).
  std::vector<float> uniform(std::size_t count);

  // The next `count` draws from the standard normal distribution.
  std::vector<float> normal(std::size_t count);

 private:
  std::array<float, 4> next_block();

  std::uint64_t key_;
  std::uint64_t counter_ = 0;
};

// One block of the cipher.
std::array<std::uint32_t, 4> philox(std::array<std::uint32_t, 4> counter, std::uint64_t key);

}  // namespace kinevox
