// What is written is read back by the ffmpeg and ffprobe programs.
#include <fcntl.h>
#include <gmock/gmock.h>

#include <sstream>

#include "media/clips.h"

namespace kinevox {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

class WriteClip : public testing::Test {
 protected:
  Footage open(const std::string& name) const { return {folder.path() / name, "clip"}; }

  std::vector<double> probe(const std::string& name, const std::string& entries) const {
    run_in(folder, fmt::format("ffprobe -v error -select_streams v -show_entries {} -of default=nw=1:nk=1 {} > probed",
                               entries, name));
    std::istringstream text(read_file(folder.path() / "probed"));
    return {std::istream_iterator<double>(text), {}};
  }

  Seen frames_of(const std::string& name, Size size) const {
    ffmpeg(folder, fmt::format("-i {} -fps_mode passthrough -enc_time_base 1/90000 -sws_flags "
                               "accurate_rnd+full_chroma_int -pix_fmt rgb24 -f rawvideo raw",
                               name));
    return look_at(values_in<std::uint8_t>(read_file(folder.path() / "raw")), size);
  }

  std::vector<float> sound_of(const std::string& name, const std::string& channel = "c0") const {
    ffmpeg(folder, fmt::format("-i {} -af 'pan=mono|c0={}' -f f32le raw", name, channel));
    return values_in<float>(read_file(folder.path() / "raw"));
  }

  ScratchFolder folder;
  const std::filesystem::path result = folder.path() / "result.mp4";
};

TEST_F(WriteClip, FallsBackToX264WhereNvencDoesNotOpen) {
  const auto write = [&](const std::string& name, std::optional<int> gpu) {
    const Descriptor file = open_file(folder.path() / name, O_RDWR | O_CREAT);
    ClipEncoder encoder(file.get(), name, {256, 192, 9, {24, 1}}, "", {.gpu = gpu});
    encoder.write_frames(std::vector<std::uint8_t>(std::size_t{9} * 256 * 192 * 3, 100));
    encoder.finish();
    EXPECT_EQ(encoder.encoder_name(), "libx264");
    return read_file(folder.path() / name);
  };
  EXPECT_EQ(write("asked.mp4", /*gpu=*/999), write("plain.mp4", std::nullopt));
  EXPECT_THAT(probe("asked.mp4", "stream=nb_frames"), testing::ElementsAre(9));
}

TEST_F(WriteClip, KeepsEveryFrameOfAVariableRateAtItsOwnTime) {
  make_clip(folder, {.frames = 156},
            "-vf 'select=not(eq(mod(n\\,4)\\,2))' -fps_mode passthrough -pix_fmt yuv420p -crf 10 a.mp4");
  const Footage source = open("a.mp4");
  ASSERT_EQ(source.format().frames, 117);
  retake(source, {30, 60}, result);
  EXPECT_THAT(probe("result.mp4", "frame=pts_time"), Pointwise(DoubleNear(1e-4), probe("a.mp4", "frame=pts_time")));
  EXPECT_THAT(probe("result.mp4", "stream=duration:format=duration"), Pointwise(DoubleNear(0.002), {5.2, 5.2}));
  std::vector<int> numbers = frames_of("a.mp4", {120, 64}).numbers;
  std::iota(numbers.begin() + 30, numbers.begin() + 60, kRetaken);
  const Seen seen = frames_of("result.mp4", {120, 64});
  EXPECT_EQ(seen.numbers, numbers);
  EXPECT_LE(seen.colour_error, 4);
  EXPECT_NEAR(first_loud(sound_of("result.mp4")), 117 * 1600, 2);
}

TEST_F(WriteClip, ShowsNewFramesWhereAScreenRecorderHeldOne) {
  make_clip(folder, {.frames = 120}, "-an -vf 'select=lt(n\\,5)+gte(n\\,115)' -fps_mode passthrough -bf 0 a.mp4");
  const Footage source = open("a.mp4");
  ASSERT_EQ(source.format(), (VideoFormat{120, 64, 96, {24, 1}}));
  retake(source, {24, 27}, result);
  EXPECT_THAT(frames_of("result.mp4", {120, 64}).numbers,
              testing::ElementsAre(0, 1, 2, 3, 4, 512, 513, 514, 4, 115, 116, 117, 118, 119));
  const std::vector<double> times = probe("result.mp4", "frame=pts_time");
  EXPECT_THAT(std::vector(times.begin() + 5, times.begin() + 10),
              Pointwise(DoubleNear(1e-4), {1.0, 25 / 24.0, 26 / 24.0, 27 / 24.0, 115 / 30.0}));
}

TEST_F(WriteClip, KeepsEveryFrameOfAHighRateAndExtendsAtThatRate) {
  make_clip(folder, {.frames = 8, .fps = {120, 1}}, "a.mp4");
  const Footage source = open("a.mp4");
  write_clip(result, {120, 64, 6, {60, 1}}, {.sources = {source}}, [&](ClipEncoder& encoder) {
    encoder.write_frames(numbered_frames({120, 64}, 100, 2));
    encoder.copy_frames(source, {0, 4}, [](int) {});
    EXPECT_EQ(encoder.written(), (VideoFormat{120, 64, 12, {120, 1}}));
  });
  EXPECT_THAT(frames_of("result.mp4", {120, 64}).numbers,
              testing::ElementsAre(100, 100, 101, 101, 0, 1, 2, 3, 4, 5, 6, 7));
  EXPECT_THAT(probe("result.mp4", "stream=duration"), Pointwise(DoubleNear(1e-4), {0.1}));
}

TEST_F(WriteClip, JoinsAClipOfAnotherSizeAndRateInSync) {
  make_clip(folder, {.frames = 6}, "a.mp4");
  make_clip(folder, {.size = {240, 128}, .frames = 24, .fps = {60, 1}}, "-ar 44100 b.mp4");
  const Footage first = open("a.mp4");
  const Footage second = open("b.mp4").conformed({120, 64}, {30, 1}, Footage::Fit::contain);
  write_clip(result, {120, 64, 20, {30, 1}}, {.sources = {first, second}}, [&](ClipEncoder& encoder) {
    encoder.add_sound(std::vector<float>(2 * 8 * 1600));
    encoder.add_sound(SoundReader(second, 0, {}), 12 * 1600);
    encoder.copy_frames(first, {0, 6}, [](int) {});
    encoder.write_frames(numbered_frames({120, 64}, 100, 2));
    encoder.copy_frames(second, {0, 12}, [](int) {});
  });
  EXPECT_THAT(frames_of("result.mp4", {120, 64}).numbers,
              testing::ElementsAre(0, 1, 2, 3, 4, 5, 100, 101, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22));
  EXPECT_NEAR(first_loud(sound_of("result.mp4")), (8 + 9) * 1600, 2);
}

TEST_F(WriteClip, KeepsEachChannelOfSurroundInItsPlace) {
  make_clip(folder, {}, "-af 'pan=5.1(side)|FC=c0|SR=0.8*c0' -c:a flac a.mkv");
  retake(open("a.mkv"), {0, 0}, result);
  const auto peak = [&](const char* channel) { return std::ranges::max(sound_of("result.mp4", channel)); };
  EXPECT_NEAR(peak("c2"), 0.5, 0.04);
  EXPECT_NEAR(peak("c5"), 0.4, 0.04);
  EXPECT_LT(peak("c0+c1+c3+c4"), 0.01);
}

TEST_F(WriteClip, BearsTenEditsWithoutDrift) {
  make_clip(folder, {.frames = 24}, "-pix_fmt yuv420p -crf 10 0.mp4");
  for (int edit = 0; edit < 10; ++edit) {
    retake(open(fmt::format("{}.mp4", edit)), {0, 0}, folder.path() / fmt::format("{}.mp4", edit + 1));
  }
  const Seen seen = frames_of("10.mp4", {120, 64});
  EXPECT_EQ(seen.numbers, counting(0, 24));
  EXPECT_LE(seen.colour_error, frames_of("1.mp4", {120, 64}).colour_error + 1);
  EXPECT_NEAR(first_loud(sound_of("10.mp4")), 18 * 1600, 2);
  EXPECT_THAT(probe("10.mp4", "format=duration"), Pointwise(DoubleNear(0.001), {0.8}));
}

}  // namespace
}  // namespace kinevox
