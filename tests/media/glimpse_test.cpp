#include "media/glimpse.h"

#include <gmock/gmock.h>

#include "media/clips.h"
#include "media/photo.h"
#include "media/still_encoder.h"

namespace kinevox {
namespace {

using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

class Glimpse : public testing::Test {
 protected:
  MediaInfo describe(const std::string& name, int peaks = 0) const {
    return describe_media(folder.path() / name, peaks, [] {});
  }
  Picture decode(const std::string& bytes) const { return read_photo(folder.write("still", bytes)); }

  ScratchFolder folder;
};

TEST_F(Glimpse, DescribesPhotosClipsAndRecordings) {
  make_clip(folder, {}, "a.mp4 -map 1 a.wav -frames:v 1 a.png -frames:v 1 one.gif -r 10 many.gif");
  ffmpeg(folder, "-i a.wav -i a.png -map 0 -map 1 -c:v copy cover.mp3");
  const MediaInfo photo{.size = Size{120, 64}};
  EXPECT_EQ(describe("a.png", 5), photo);
  EXPECT_EQ(describe("one.gif"), photo);
  EXPECT_EQ(describe("many.gif").fps, (Fraction{10, 1}));
  EXPECT_EQ(describe("a.mp4"), (MediaInfo{Size{120, 64}, Fraction{30, 1}, 2, true}));
  EXPECT_EQ(describe("cover.mp3"), (MediaInfo{.duration = 2, .sound = true}));
  for (const char* name : {"a.mp4", "a.wav"}) {
    EXPECT_THAT(describe(name, 5).waveform, Pointwise(FloatNear(0.06), {0.0, 0.0, 0.0, 0.5, 0.0})) << name;
  }
  folder.write("words.txt", "These are words.\n");
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { describe("words.txt"); }),
              HasSubstr("not a photo, clip or recording"));
}

TEST_F(Glimpse, ShowsTheFrameAtATimeOfTheFileAsItIsNow) {
  make_clip(folder, {}, "a.mp4 -map 1 a.wav -frames:v 1 a.png");
  const auto number_at = [&](double seconds) {
    return look_at(decode(still_of(folder.path() / "a.mp4", seconds, 60)).rgb, {60, 32}).numbers.at(0);
  };
  EXPECT_EQ(number_at(0.7), 21);
  EXPECT_EQ(number_at(1e12), 59);
  make_clip(folder, {.fps = {10, 1}}, "a.mp4");
  EXPECT_EQ(number_at(0.7), 7);
  EXPECT_EQ(decode(still_of(folder.path() / "a.png", 0, 1000)).size, (Size{120, 64}));
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { still_of(folder.path() / "a.wav", 0, 60); }),
              HasSubstr("no picture"));
}

TEST_F(Glimpse, EncodesStillsWithTheirRecipe) {
  const Picture picture{{121, 67}, numbered_frames({121, 67}, 300, 1)};
  for (const auto& [format, magic] :
       {std::pair(ImageFormat::png, "PNG"), {ImageFormat::jpeg, "\xFF\xD8"}, {ImageFormat::webp, "WEBP"}}) {
    const std::string bytes = encode_still(picture, {.format = format, .recipe = R"({"prompt":"<é>"})"});
    EXPECT_THAT(bytes.substr(0, 12), HasSubstr(magic));
    EXPECT_TRUE(bytes.find(R"({"prompt":"&#60;é&#62;"})") != std::string::npos) << magic;
    EXPECT_EQ(encode_still(picture, {.format = format}).find("xmpmeta"), std::string::npos);
    const Seen seen = look_at(decode(bytes).rgb, picture.size);
    EXPECT_EQ(seen.numbers.at(0), 300);
    EXPECT_LE(seen.colour_error, format == ImageFormat::png ? 0 : 4);
  }
  EXPECT_LT(encode_still(picture, {.quality = 10}).size(), encode_still(picture, {.quality = 95}).size());
}

}  // namespace
}  // namespace kinevox
