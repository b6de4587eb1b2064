#include <gmock/gmock.h>
#include <sys/stat.h>

#include "media/clips.h"
#include "media/framing.h"

namespace kinevox {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class ReadFootage : public testing::Test {
 protected:
  Footage open(const std::string& name) const { return {folder.path() / name, "clip"}; }

  std::string refusal_of(const std::string& name) const {
    return error_from(ErrorCode::invalid_request, [&] { look_at(open(name)); });
  }

  // The first frame as the ffmpeg program shows it, after `filters`.
  std::vector<std::uint8_t> shown_by_ffmpeg(const std::string& name, const std::string& filters = "null") const {
    ffmpeg(
        folder,
        fmt::format(
            "-i {} -frames:v 1 -vf {} -sws_flags bicubic+accurate_rnd+full_chroma_int -pix_fmt rgb24 -f rawvideo raw",
            name, filters));
    return values_in<std::uint8_t>(read_file(folder.path() / "raw"));
  }

  ScratchFolder folder;
};

TEST_F(ReadFootage, TurnsAndFlipsAsThePlayerDoes) {
  make_clip(folder, {.frames = 1}, "-an -c:v png plain.mov");
  const std::string plain = read_file(folder.path() / "plain.mov");
  const std::size_t matrix = plain.rfind("tkhd") + 44;
  constexpr std::array<std::array<int, 4>, 7> kTurns = {
      {{0, 1, -1, 0}, {-1, 0, 0, -1}, {0, -1, 1, 0}, {-1, 0, 0, 1}, {1, 0, 0, -1}, {0, 1, 1, 0}, {0, -1, -1, 0}}};
  for (const auto& turn : kTurns) {
    std::string bytes = plain;
    for (int i = 0; i < 4; ++i) {  // Big-endian 16.16, in rows of three.
      bytes[matrix + 4 * (i + i / 2)] = static_cast<char>(turn[i] >> 8);
      bytes[matrix + 4 * (i + i / 2) + 1] = static_cast<char>(turn[i]);
    }
    folder.write("turned.mov", bytes);
    const Footage footage = open("turned.mov");
    EXPECT_EQ(size_of(footage), (turn[0] == 0 ? Size{64, 120} : Size{120, 64}));
    EXPECT_TRUE(FrameReader(footage, 0, size_of(footage)).read(1) == shown_by_ffmpeg("turned.mov"))
        << testing::PrintToString(turn);
  }
}

// The signals are BT.2408's for an 18% grey card and for reference white, and then the highest.
TEST_F(ReadFootage, MapsHdrGreyAndWhiteToWhereSdrHasThem) {
  for (const auto& [transfer, white] : {std::pair("smpte2084", 0.58), std::pair("arib-std-b67", 0.75)}) {
    const std::string patches =
        fmt::format("geq=lum='64+876*if(lt(X,16),0.38,if(lt(X,32),{},1))':cb=512:cr=512", white);
    const std::string tags = fmt::format("setparams=color_trc={}:color_primaries=bt2020:colorspace=bt2020nc", transfer);
    ffmpeg(folder,
           fmt::format("-f lavfi -i color=s=48x16:d=0.04 -vf \"format=yuv420p10le,{},{}\" -c:v libx264 -qp 0 hdr.mp4",
                       patches, tags));
    const std::vector<std::uint8_t> rgb = FrameReader(open("hdr.mp4"), 0, {48, 16}).read(1);
    EXPECT_THAT(open("hdr.mp4").warnings(), ElementsAre(HasSubstr("HDR")));
    const auto patch = [&](int x) { return std::vector<int>(&rgb[3 * x], &rgb[3 * x + 3]); };
    EXPECT_THAT(patch(8), Each(AllOf(testing::Ge(106), testing::Le(111)))) << transfer;  // (26 / 203)^(1 / 2.4)
    EXPECT_THAT(patch(24), Each(AllOf(testing::Ge(225), testing::Le(240)))) << transfer;
    EXPECT_THAT(patch(40), Each(testing::Ge(254))) << transfer;
  }
}

TEST_F(ReadFootage, GivesBackSdrColoursThatZimgPutIntoHdrOrAWideGamut) {
  ffmpeg(folder, "-filters > filters");
  if (read_file(folder.path() / "filters").find("zscale") == std::string::npos) GTEST_SKIP() << "ffmpeg lacks zscale";
  for (const char* target :
       {"t=smpte2084:p=bt2020:m=bt2020nc", "t=bt709:p=bt2020:m=bt2020nc", "t=bt709:p=smpte432:m=bt709"}) {
    make_clip(folder, {.frames = 2},
              fmt::format("-an -vf format=gbrp,zscale=tin=bt709:pin=bt709:npl=203:r=tv:{},format=yuv420p10le -c:v "
                          "libx264 -qp 0 wide.mp4",
                          target));
    EXPECT_LE(look_at(open("wide.mp4")).colour_error, 5) << target;
    EXPECT_LE(look_at(retake(open("wide.mp4"), {0, 0}, folder.path() / "result.mp4")).colour_error, 6) << target;
  }
}

TEST_F(ReadFootage, RemovesTheCombOfInterlacing) {
  make_clip(folder, {.frames = 16},
            "-an -vf interlace=lowpass=off -flags +ildct+ilme -c:v libx264 -crf 4 -pix_fmt yuv420p comb.mp4");
  const auto comb = [](const std::vector<std::uint8_t>& rgb) {
    return std::abs(rgb[3 * (48 * 120 + 6)] - rgb[3 * (49 * 120 + 6)]);
  };
  EXPECT_GT(comb(shown_by_ffmpeg("comb.mp4")), 200);
  EXPECT_LT(comb(FrameReader(open("comb.mp4"), 0, {120, 64}).read(1)), 30);
  EXPECT_EQ(look_at(open("comb.mp4")).numbers, counting(0, 16, 2));
}

TEST_F(ReadFootage, RepeatsTheNearestFrameAndIsSilentBeyondItsEnds) {
  make_clip(folder, {.frames = 4}, "a.mp4");
  const Footage footage = open("a.mp4");
  EXPECT_THAT(look_at(FrameReader(footage, -2, {60, 32}).read(8), {60, 32}).numbers,
              ElementsAre(0, 0, 0, 1, 2, 3, 3, 3));
  EXPECT_NEAR(first_loud(SoundReader(footage, -1000, {48000, 1}).read(48000)), 1000 + 4800, 10);
  EXPECT_THAT(SoundReader(footage, 96000, {}).read(100), Each(0));
}

TEST_F(ReadFootage, ConformsToAnotherSizeAndRate) {
  make_clip(folder, {.frames = 10}, "-crf 4 a.mp4");
  EXPECT_EQ(look_at(open("a.mp4").conformed({60, 32}, {15, 1}, Footage::Fit::cover)).numbers, counting(0, 10, 2));
  const auto fitted = [&](Size size, Footage::Fit fit) {
    return FrameReader(open("a.mp4").conformed(size, {30, 1}, fit), 0, size).read(1);
  };
  const std::vector<std::uint8_t> boxed = fitted({120, 128}, Footage::Fit::contain);
  EXPECT_THAT(std::vector(boxed.begin(), boxed.begin() + 3 * 120 * 32), Each(0));
  EXPECT_LE(look_at(std::span(boxed).subspan(3 * 120 * 32, 3 * 120 * 64), {120, 64}).colour_error, 4);
  EXPECT_NEAR(fitted({40, 64}, Footage::Fit::cover)[3 * (10 * 40 + 10) + 2], kBars[2][2], 4);
}

TEST_F(ReadFootage, FollowsAChangeOfSizeAndACaptureThatBeginsBetweenKeyFrames) {
  const std::string plain = "-an -c:v libx264 -pix_fmt yuv420p -bf 0 -g 12 -sc_threshold 0 -fps_mode passthrough";
  make_clip(folder, {},
            fmt::format("{0} -vf trim=end_frame=30 a.ts {0} -vf trim=start_frame=30,scale=240:128 b.ts", plain));
  const std::string joined = read_file(folder.path() / "a.ts") + read_file(folder.path() / "b.ts");
  folder.write("joined.ts", joined.substr(188 * 8));
  EXPECT_EQ(look_at(open("joined.ts")).numbers, counting(12, 60));
}

TEST_F(ReadFootage, HoldsTheLastFrameOfAWholeFileForItsStatedLength) {
  make_clip(folder, {.frames = 30}, "-an a.mkv");
  std::string bytes = read_file(folder.path() / "a.mkv");
  bytes[bytes.find("\x44\x89\x88") + 4] += 0x10;  // Doubles the Duration element.
  folder.write("held.mkv", bytes);
  std::vector<int> numbers = counting(0, 30);
  numbers.resize(60, 29);
  EXPECT_EQ(look_at(open("held.mkv")).numbers, numbers);
}

TEST_F(ReadFootage, WarnsOfWhatAResultWillLack) {
  folder.write("words.srt", "1\n00:00:00,000 --> 00:00:00,100\nHello\n");
  make_clip(folder, {.frames = 4}, "-i words.srt plain.mp4 -map 0 -map 1 -map 1 -map 2 -s 121x64 rich.mkv");
  EXPECT_THAT(open("plain.mp4").warnings(), testing::IsEmpty());
  EXPECT_THAT(open("rich.mkv").warnings(),
              ElementsAre(HasSubstr("sound tracks"), HasSubstr("subtitles"), HasSubstr("odd")));
}

TEST_F(ReadFootage, GivesTheReasonForWhatItCannotRead) {
  make_clip(folder, {}, "a.mp4 -movflags faststart b.mp4 a.mkv -c:v mjpeg a.avi a.ts -map 1 a.m4a");
  const auto cut = [&](const std::string& name) {
    const std::string bytes = read_file(folder.path() / name);
    folder.write("cut-" + name, bytes.substr(0, bytes.size() * 6 / 10));
    return "cut-" + name;
  };
  for (const char* name : {"a.mp4", "b.mp4", "a.mkv", "a.avi"})
    EXPECT_THAT(refusal_of(cut(name)), HasSubstr("cut short"));
  std::string bytes = read_file(folder.path() / "b.mp4");
  std::fill(bytes.begin() + bytes.find("mdat") + 2000, bytes.end(), '\0');
  folder.write("zeroed.mp4", bytes);
  folder.write("empty.mp4", "");
  folder.write("list.mp4", "ffconcat version 1.0\nfile a.mp4\n");
  folder.write("twice.ts", read_file(folder.path() / "a.ts") + read_file(folder.path() / "a.ts"));
  ASSERT_EQ(::mkfifo((folder.path() / "pipe.mp4").c_str(), 0600), 0);
  EXPECT_THAT(refusal_of("zeroed.mp4"), HasSubstr("zeroed.mp4 is damaged"));
  EXPECT_THAT(refusal_of("empty.mp4"), HasSubstr("is not a clip"));
  EXPECT_THAT(refusal_of("list.mp4"), HasSubstr("is not a clip"));
  EXPECT_THAT(refusal_of("twice.ts"), HasSubstr("jump back"));
  EXPECT_THAT(refusal_of("a.m4a"), HasSubstr("no moving picture"));
  EXPECT_THAT(refusal_of("pipe.mp4"), HasSubstr("is a pipe"));
  EXPECT_THAT(error_from(ErrorCode::io, [&] { open("absent.mp4"); }), HasSubstr("No such file"));
}

TEST_F(ReadFootage, ReadsARecordingSampleForSample) {
  ffmpeg(folder, "-f lavfi -i 'aevalsrc=t/2|-t/2:s=44100:d=1' -c:a pcm_f32le a.wav -f f32le raw");
  const Recording recording = open_recording(folder.path() / "a.wav", "audio", 1);
  EXPECT_EQ(recording.duration, 1);
  EXPECT_EQ(recording.format, (SoundFormat{44100, 2}));
  std::vector<float> expected = values_in<float>(read_file(folder.path() / "raw"));
  expected.erase(expected.begin(), expected.begin() + 2 * 5000);
  expected.resize(2 * 44100);
  EXPECT_TRUE(SoundReader(recording, 5000, recording.format).read(44100) == expected);
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { open_recording(recording.path, "audio", 0.5); }),
              HasSubstr("limit of 0.5 seconds"));
}

TEST(ConvertSound, KeepsTheLevelAndTheTime) {
  const std::vector<float> pair = {0.5, 0.25};
  EXPECT_THAT(convert_sound(pair, {}, {48000, 1}), ElementsAre(0.375));
  EXPECT_THAT(convert_sound(pair, {48000, 1}, {}), ElementsAre(0.5, 0.5, 0.25, 0.25));
  EXPECT_THAT(convert_sound(pair, {}, {48000, 6}), ElementsAre(0.5, 0.25, 0, 0, 0, 0));
  EXPECT_THAT(convert_sound(std::vector<float>(11, 0.5), {48000, 11}, {}), Each(testing::FloatEq(0.5)));
  std::vector<float> click(4800);
  click[1600] = 1;
  const std::vector<float> slower = convert_sound(click, {48000, 1}, {44100, 1});
  EXPECT_EQ(slower.size(), 4410);
  EXPECT_EQ(std::ranges::max_element(slower) - slower.begin(), 1470);
}

TEST(Framing, PadsWithTheEdgeAndTrimsBack) {
  const std::vector<std::uint8_t> frames = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  const std::vector<std::uint8_t> padded = pad_or_trim_frames(frames, {2, 1}, {3, 2});
  EXPECT_THAT(std::vector(padded.begin() + 18, padded.end()),
              ElementsAre(7, 8, 9, 10, 11, 12, 10, 11, 12, 7, 8, 9, 10, 11, 12, 10, 11, 12));
  EXPECT_EQ(pad_or_trim_frames(padded, {3, 2}, {2, 1}), frames);
}

TEST(Framing, ScalesWithoutShiftingColours) {
  for (const Size size : {Size{61, 33}, Size{300, 200}}) {
    const Seen seen = look_at(scale_frames(numbered_frames({120, 64}, 5, 3), {120, 64}, size), size);
    EXPECT_THAT(seen.numbers, ElementsAre(5, 6, 7));
    EXPECT_EQ(seen.colour_error, 0);
  }
}

}  // namespace
}  // namespace kinevox
