#include "media/picture.h"

#include <numeric>

#include "support/parity.h"

namespace kinevox {
namespace {

Picture picture_of(const Tensor& pixels) {
  return {{static_cast<int>(pixels.size(1)), static_cast<int>(pixels.size(0))}, to_bytes(pixels)};
}

double mean_difference(const Picture& a, const Picture& b) {
  return std::transform_reduce(a.rgb.begin(), a.rgb.end(), b.rgb.begin(), 0.0, std::plus(),
                               [](int x, int y) { return std::abs(x - y); }) /
         static_cast<double>(a.rgb.size());
}

TEST(Picture, CoversASizeAsTheReferenceDoes) {
  const Fixture reference("ltx/photos");
  for (const Size size : {Size{16, 16}, Size{40, 12}, Size{64, 64}}) {
    const Tensor ours = from_floats(cover(picture_of(reference["photo"]), size), {size.height, size.width, 3}, kHost);
    EXPECT_TRUE(is_close(ours, reference[std::to_string(size.width) + "x" + std::to_string(size.height)], 1e-5));
  }
}

// Builds of x264 and swscale differ, so the test is that each quality lands nearer to its own reference than the two
// references are to each other.
TEST(Picture, IsRecompressedAsTheReferenceDoes) {
  const Fixture reference("ltx/photos");
  const double between = mean_difference(picture_of(reference["crf18"]), picture_of(reference["crf33"]));
  for (const int crf : {18, 33}) {
    const Picture ours = recompress(picture_of(reference["photo"]), crf);
    const Picture theirs = picture_of(reference["crf" + std::to_string(crf)]);
    ASSERT_EQ(ours.size, theirs.size);
    EXPECT_LT(mean_difference(ours, theirs), between) << crf;
  }
}

}  // namespace
}  // namespace kinevox
