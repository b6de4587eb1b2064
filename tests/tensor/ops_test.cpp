// The operations that are more than one call to the engine.
#include "tensor/ops.h"

#include <cmath>

#include "support/parity.h"
#include "support/scratch.h"
#include "tensor/engine.h"
#include "tensor/memory.h"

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

TEST(Snake, MatchesItsPlainTwinOverManySteps) {
  for (const Device device : available_devices()) {
    const Tensor x = random_tensor({131, 24}, 1, device) * 4;
    const Tensor frequency = random_tensor({24}, 2, device), gain = random_tensor({24}, 3, device);
    const Tensor wave = sin(x * frequency);
    EXPECT_TRUE(is_close(snake(x, frequency, gain), x + wave * wave * gain, 1e-6));
  }
}

TEST(DepthwiseConv1d, FiltersEachChannelAlone) {
  for (const Device device : available_devices()) {
    const Tensor x = from_floats(Floats{1, 10, 2, 20, 3, 30, 4, 40}, {4, 2}, device);
    const Tensor weight = from_floats(Floats{1, 2, 3, -1}, {2, 2}, device);
    EXPECT_EQ(to_floats(depthwise_conv1d(x, weight, from_floats(Floats{0.5, 1}, {2}, device), 2)),
              (Floats{7.5, 1, 10.5, 21}));
    EXPECT_EQ(to_floats(depthwise_conv1d(x, slice(weight, 0, 0, 1), {}, 1, /*stride=*/2)), (Floats{5, 50, 11, 110}));
  }
}

TEST(AllFinite, FindsOneBadValueOfAnyKind) {
  for (const Device device : available_devices()) {
    for (const float value : {1e30F, NAN, INFINITY, -INFINITY}) {
      Floats values(1000, 1);
      values[617] = value;
      for (const DType dtype : {DType::f32, DType::bf16}) {
        EXPECT_EQ(all_finite(cast(from_floats(values, {10, 100}, device), dtype)), std::isfinite(value)) << value;
      }
    }
  }
}

TEST(ToPixels, ClampsAndRoundsACopy) {
  for (const Device device : available_devices()) {
    const Floats colours = {-3, -1, -0.5, 0.25, 1, 2};
    const Tensor x = from_floats(colours, {2, 3}, device);
    EXPECT_EQ(to_bytes(to_pixels(transpose(x, 0, 1))), (std::vector<std::uint8_t>{0, 159, 0, 255, 64, 255}));
    EXPECT_EQ(to_floats(x), colours);
  }
}

TEST(Memory, ThePeakHoldsAFreedTensorUntilItIsReset) {
  constexpr std::int64_t kBytes = 256 << 20;
  for (const Device device : available_devices()) {
    const auto start_anew = [&] {
      release_memory(device);
      reset_peak_memory(device);
      return peak_memory(device);
    };
    const std::int64_t before = start_anew();
    ASSERT_GT(available_memory(device), kBytes);
    {
      const Tensor held = zeros({kBytes / 4}, device);
      synchronize(device);
    }
    EXPECT_NEAR(peak_memory(device) - before, kBytes, kBytes / 8.0);
    EXPECT_NEAR(start_anew(), before, kBytes / 8.0);
    if (device.kind != Device::Kind::cuda) continue;
    limit_memory(device, before + kBytes / 2);
    EXPECT_ANY_THROW(zeros({kBytes / 4}, device));
    limit_memory(device, std::int64_t{1} << 50);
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
