#pragma once

#include <memory>
#include <span>
#include <vector>

struct SwrContext;

namespace kinevox {

// Changes the rate of mono samples as they come. Between equal rates they pass through untouched.
class Resampler {
 public:
  Resampler(int from_rate, int to_rate);

  // Appends to `out` as much as the input so far decides.
  void push(std::span<const float> samples, std::vector<float>& out);

  // Appends the rest.
  void finish(std::vector<float>& out);

 private:
  void convert(const float* samples, int count, std::vector<float>& out);

  std::shared_ptr<SwrContext> context_;  // Null between equal rates.
};

}  // namespace kinevox
