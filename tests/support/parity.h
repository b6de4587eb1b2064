// Helpers for comparing tensors with a reference. Tests run from the root of the checkout.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "weights/source.h"

namespace kinevox {

// The CPU and every usable GPU, opened.
const std::vector<Device>& available_devices();

// Where `./dev test` has written the generated checkpoint `name`. KINEVOX_TEST_MODELS overrides build/tests/models.
std::filesystem::path test_model(const std::string& name);

// tests/fixtures/NAME.safetensors: inputs and outputs of an upstream implementation, stored by tests/reference/.
class Fixture {
 public:
  explicit Fixture(const std::string& name, Device device = kHost);

  Tensor operator[](const std::string& key) const;

 private:
  std::shared_ptr<const WeightSource> source_;
  Device device_;
};

// Standard normal values.
Tensor random_tensor(const Shape& shape, std::uint64_t seed, Device device = kHost);

// Whether the shapes are equal and no element is off by more than `tolerance` times the largest expected magnitude.
// A failure shows the worst element.
testing::AssertionResult is_close(const Tensor& actual, const Tensor& expected, double tolerance);

}  // namespace kinevox
