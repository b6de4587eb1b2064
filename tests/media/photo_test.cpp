// Each file is the same picture, saved in another way by libvips.
#include "media/photo.h"

#include <gmock/gmock.h>
#include <vips/vips8>

#include "base/files.h"
#include "media/sounds.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::HasSubstr;
using vips::VImage;

constexpr int kWidth = 96, kHeight = 64;
const std::vector<double> kLeft = {190, 80, 70}, kRight = {70, 120, 170};

class Photo : public testing::Test {
 protected:
  Photo() {
    EXPECT_EQ(VIPS_INIT("tests"), 0);
    const VImage half = VImage::black(kWidth / 2, kHeight);
    original_ = half.new_from_image(kLeft)
                    .join(half.new_from_image(kRight), VIPS_DIRECTION_HORIZONTAL)
                    .copy(VImage::option()->set("interpretation", VIPS_INTERPRETATION_sRGB));
  }

  std::filesystem::path save(const VImage& image, const std::string& name) const {
    image.write_to_file((folder_.path() / name).c_str());
    return folder_.path() / name;
  }

  void expect_halves(const VImage& image, const std::string& name, const std::vector<double>& left = kLeft,
                     const std::vector<double>& right = kRight, double tolerance = 4) const {
    SCOPED_TRACE(name);
    const Picture picture = read_photo(save(image, name));
    ASSERT_EQ(picture.size, (Size{kWidth, kHeight}));
    ASSERT_EQ(picture.rgb.size(), 3U * kWidth * kHeight);
    for (int colour = 0; colour < 3; ++colour) {
      EXPECT_NEAR(picture.rgb[3 * (20 * kWidth + 10) + colour], left[colour], tolerance);
      EXPECT_NEAR(picture.rgb[3 * (20 * kWidth + 80) + colour], right[colour], tolerance);
    }
  }

  ScratchFolder folder_;
  VImage original_;
};

TEST_F(Photo, IsReadInEveryFormat) {
  for (const char* name : {"a.jpg", "a.png", "a.webp", "a.tif", "a.gif", "a.heic", "a.avif"}) {
    expect_halves(original_, name);
  }
}

TEST_F(Photo, ABitmapHasThePixelsOfItsSource) {
  const Picture source = read_photo(save(original_.crop(0, 0, 95, 63), "a.png"));
  for (const char* pixels : {"bgr24", "bgra"}) {
    ffmpeg(folder_, fmt::format("-i a.png -pix_fmt {} a.bmp", pixels));
    EXPECT_TRUE(read_photo(folder_.path() / "a.bmp").rgb == source.rgb) << pixels;
  }
}

TEST_F(Photo, OneOfTooManyPixelsIsRefusedFromItsHeader) {
  const auto refusal = [&](const std::string& content) {
    return error_from(ErrorCode::invalid_request, [&] { read_photo(folder_.write("huge", content)); });
  };
  std::string jpeg = read_file(save(original_, "a.jpg"));
  jpeg.replace(jpeg.rfind("\xFF\xC0") + 5, 4, "\x7F\xFF\x7F\xFF");  // The frame's height and width.
  EXPECT_THAT(refusal(jpeg), HasSubstr("over 250 megapixels"));
  ffmpeg(folder_, "-i a.jpg a.bmp");
  EXPECT_THAT(refusal(read_file(folder_.path() / "a.bmp").replace(18, 8, std::string("\0\x3E\0\0\0\x3E\0\0", 8))),
              HasSubstr("over 250 megapixels"));
}

TEST_F(Photo, IsTurnedUpright) {
  for (const auto& [stored, orientation] : {std::pair{original_.rot270(), 6}, {original_.fliphor(), 2}}) {
    VImage tagged = stored.copy();
    tagged.set(VIPS_META_ORIENTATION, orientation);
    expect_halves(tagged, "turned.jpg");
  }
}

TEST_F(Photo, IsConvertedFromItsColourSpaceAndDepth) {
  const auto in_profile = [&](const char* profile, int depth) {
    return original_.icc_transform(profile, VImage::option()->set("input_profile", "srgb")->set("depth", depth));
  };
  expect_halves(in_profile("p3", 8), "p3.png");
  expect_halves(in_profile("p3", 16), "deep-p3.png");
  expect_halves(in_profile("cmyk", 8), "cmyk.jpg", kLeft, kRight, /*tolerance=*/20);  // Ink has another gamut.
  expect_halves(original_.colourspace(VIPS_INTERPRETATION_RGB16), "deep.png");
  expect_halves(original_[0].copy(VImage::option()->set("interpretation", VIPS_INTERPRETATION_B_W)), "grey.png",
                {190, 190, 190}, {70, 70, 70});
}

TEST_F(Photo, IsWhiteWhereItIsTransparent) {
  const VImage cut_out = original_.bandjoin(original_[0] > 100);
  expect_halves(cut_out, "cut.png", kLeft, {255, 255, 255});
  expect_halves(cut_out.colourspace(VIPS_INTERPRETATION_RGB16), "deep-cut.png", kLeft, {255, 255, 255});
}

TEST_F(Photo, IsRefusedIfItIsCutShortOrNoPhoto) {
  const auto refusal = [&](const std::string& content) {
    return error_from(ErrorCode::invalid_request, [&] { read_photo(folder_.write("bad.jpg", content)); });
  };
  for (const char* name : {"noise.jpg", "noise.png"}) {
    const std::string whole = read_file(save(VImage::gaussnoise(256, 256).cast(VIPS_FORMAT_UCHAR), name));
    EXPECT_THAT(refusal(whole.substr(0, whole.size() / 2)), HasSubstr("cut short")) << name;
  }
  EXPECT_THAT(refusal(""), HasSubstr("not a picture"));
  EXPECT_THAT(refusal(R"(<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>)"), HasSubstr("not a picture"));
  EXPECT_THAT(refusal(R"(BM <svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>)"), HasSubstr("damaged"));
  EXPECT_THAT(refusal("%PDF-1.4\n"), HasSubstr("not a picture"));
}

}  // namespace
}  // namespace kinevox
