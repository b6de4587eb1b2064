// Control frames against OpenCV's and transformers', which tests/reference/ltx_control.py stored.
#include <gmock/gmock.h>

#include <numeric>

#include "media/canny.h"
#include "media/inferno.h"
#include "pipelines/ltx/depth.h"
#include "support/parity.h"
#include "tensor/ops.h"

namespace kinevox {
namespace {

Picture picture_of(const Tensor& rgb) {
  return {.size = {.width = static_cast<int>(rgb.size(1)), .height = static_cast<int>(rgb.size(0))},
          .rgb = to_bytes(rgb)};
}

TEST(Canny, IsOpenCvsToThePixel) {
  const Fixture reference("ltx/control");
  for (const std::string name : {"frame", "on_grid"}) {
    EXPECT_TRUE(canny(picture_of(reference[name])).rgb == to_bytes(repeat(reference[name + "/edges"], 1, 3))) << name;
  }
  EXPECT_THAT(canny({.size = {1, 1}, .rgb = {255, 0, 255}}).rgb, testing::ElementsAre(0, 0, 0));
}

TEST(Inferno, IsOpenCvsAndBlackForAFlatPicture) {
  const Fixture reference("ltx/control");
  std::vector<float> ramp(256);
  std::iota(ramp.begin(), ramp.end(), 0);
  EXPECT_EQ(inferno(ramp, {.width = 256, .height = 1}).rgb, to_bytes(reference["ramp/painted"]));
  EXPECT_TRUE(inferno(to_floats(reference["depth"]), {.width = 101, .height = 50}).rgb ==
              to_bytes(reference["painted"]));
  EXPECT_THAT(inferno(std::vector{7.0F, 7.0F}, {.width = 2, .height = 1}).rgb, testing::ElementsAre(0, 0, 4, 0, 0, 4));
}

// A few bytes of the network's input are off by one, which moves some pixels by a step of the colour map.
TEST(DepthPainter, PaintsAFrameAsTheReferenceDoes) {
  const Fixture reference("ltx/control");
  const Picture frame = picture_of(reference["frame"]);
  for (const Device device : available_devices()) {
    const Picture painted = ltx::DepthPainter(test_model("dpt"), device)(frame);
    EXPECT_EQ(painted.size, frame.size);
    const std::vector<float> colours(painted.rgb.begin(), painted.rgb.end());
    EXPECT_TRUE(is_close(from_floats(colours, {50, 101, 3}, kHost), cast(reference["painted"], DType::f32), 5.0 / 255));
  }
}

}  // namespace
}  // namespace kinevox
