#include "support/parity.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <functional>
#include <numeric>

#include "base/environment.h"
#include "base/random.h"
#include "tensor/engine.h"
#include "weights/safetensors.h"

namespace kinevox {

const std::vector<Device>& available_devices() {
  static const std::vector<Device> devices = [] {
    std::vector<Device> found = {kHost};
    for (const Gpu& gpu : survey_gpus().gpus) found.push_back(gpu.device);
    for (const Device device : found) {
      open_device(device);
      fmt::print("Testing on {}\n", to_string(device));
    }
    return found;
  }();
  return devices;
}

namespace {

// libtorch looks for CUDA once, perhaps in a test that uses only the CPU, so the devices are opened before any test.
class OpenDevices : public testing::Environment {
  void SetUp() override { available_devices(); }
};

const testing::Environment* const kOpenDevices = testing::AddGlobalTestEnvironment(new OpenDevices);

}  // namespace

std::filesystem::path test_model(const std::string& name) {
  return std::filesystem::path(environment_variable("KINEVOX_TEST_MODELS").value_or("build/tests/models")) / name;
}

Fixture::Fixture(const std::string& name, Device device)
    : source_(open_safetensors("tests/fixtures/" + name + ".safetensors")), device_(device) {}

Tensor Fixture::operator[](const std::string& key) const {
  if (!source_->shape(key)) throw std::out_of_range(source_->file() + " has no " + key);
  return to_device(source_->read(key), device_);
}

Tensor random_tensor(const Shape& shape, std::uint64_t seed, Device device) {
  const std::int64_t count = std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
  return from_floats(Random(seed).normal(count), shape, device);
}

testing::AssertionResult is_close(const Tensor& actual, const Tensor& expected, double tolerance) {
  if (actual.shape() != expected.shape()) {
    return testing::AssertionFailure() << fmt::format("the shape is [{}], not [{}]", fmt::join(actual.shape(), ", "),
                                                      fmt::join(expected.shape(), ", "));
  }
  const std::vector<float> got = to_floats(actual);
  const std::vector<float> wanted = to_floats(expected);
  double magnitude = 0;
  double worst_error = 0;
  std::size_t worst = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    magnitude = std::max<double>(magnitude, std::abs(wanted[i]));
    const double error = std::isfinite(got[i] - wanted[i]) ? std::abs(got[i] - wanted[i]) : INFINITY;
    if (error > worst_error) worst_error = error, worst = i;
  }
  if (std::isfinite(worst_error) && worst_error <= tolerance * magnitude) return testing::AssertionSuccess();
  return testing::AssertionFailure() << fmt::format("element {} is {}, not {}: off by {:.2g} of the largest, {}", worst,
                                                    got[worst], wanted[worst], worst_error / magnitude, magnitude);
}

}  // namespace kinevox
