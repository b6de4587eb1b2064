#pragma once

#include <memory>
#include <span>
#include <vector>

namespace kinevox {

// Changes the speed of mono samples as they come, and not their pitch. At a speed of 1 they pass through untouched.
class Tempo {
 public:
  // `speed` is from 0.25 to 4.
  Tempo(double speed, int sample_rate);
  ~Tempo();

  // As much as the input so far decides.
  std::vector<float> push(std::span<const float> samples);

  // The rest.
  std::vector<float> finish();

 private:
  class Graph;
  std::unique_ptr<Graph> graph_;  // Null at a speed of 1.
};

}  // namespace kinevox
