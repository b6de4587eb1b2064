// The operations that are more than one call to the engine.
#include "tensor/ops.h"

#include <cmath>

#include "support/parity.h"
#include "support/scratch.h"
#include "tensor/engine.h"

namespace kinevox {
namespace {

using Floats = std::vector<float>;

TEST(Pad, FillsEachMargin) {
  for (const Device device : available_devices()) {
    const Tensor x = from_floats(Floats{1, 2, 3, 4}, {4, 1}, device);
    EXPECT_EQ(to_floats(pad(x, 0, 2, 1)), (Floats{0, 0, 1, 2, 3, 4, 0}));
    EXPECT_EQ(to_floats(pad(x, 0, 2, 3, Padding::reflect)), (Floats{3, 2, 1, 2, 3, 4, 3, 2, 1}));
    EXPECT_EQ(to_floats(pad(x, -2, 0, 2, Padding::replicate)), (Floats{1, 2, 3, 4, 4, 4}));
    EXPECT_ANY_THROW(pad(x, 0, 4, 0, Padding::reflect));
  }
}

TEST(Slice, RefusesToReachPastTheEnd) { EXPECT_ANY_THROW(slice(zeros({3}, kHost), 0, 1, 4)); }

TEST(Snake, AddsASquaredSine) {
  for (const Device device : available_devices()) {
    const auto row = [&](float a, float b) { return from_floats(Floats{a, b}, {1, 2}, device); };
    const Tensor expected = row(1 + 3 * std::pow(std::sin(2.0F), 2.0F), -2 + 4 * std::pow(std::sin(-1.0F), 2.0F));
    EXPECT_TRUE(is_close(snake(row(1, -2), row(2, 0.5), row(3, 4)), expected, 1e-6));
  }
}

TEST(DepthwiseConv1d, FiltersEachChannelAlone) {
  for (const Device device : available_devices()) {
    const Tensor x = from_floats(Floats{1, 10, 2, 20, 3, 30, 4, 40}, {4, 2}, device);
    const Tensor weight = from_floats(Floats{1, 2, 3, -1}, {2, 2}, device);
    EXPECT_EQ(to_floats(depthwise_conv1d(x, weight, from_floats(Floats{0.5, 1}, {2}, device), 2)),
              (Floats{7.5, 1, 10.5, 21}));
  }
}

TEST(Engine, ExplainsADeviceThatIsNotThere) {
  const std::string message =
      error_from(ErrorCode::unavailable, [] { open_device({.kind = Device::Kind::cuda, .index = 99}); });
  EXPECT_NE(message.find("cuda:99"), std::string::npos);
}

TEST(Engine, RecognisesRunningOutOfMemory) {
  for (const Device device : available_devices()) {
    try {
      uninitialized({std::int64_t{1} << 48}, device);
      ADD_FAILURE() << "a petabyte was allocated";
    } catch (const std::exception& exception) {
      EXPECT_EQ(as_engine_error(exception).code(), ErrorCode::out_of_memory) << exception.what();
    }
  }
}

}  // namespace
}  // namespace kinevox
