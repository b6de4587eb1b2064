// Timing, sync and colour through reading, seeking and rewriting, for each kind of file that people have.
#include <gtest/gtest.h>

#include "media/clips.h"

namespace kinevox {
namespace {

struct Kind {
  std::string file;
  std::string arguments;
  Master master;
  std::string remux;  // If set, the arguments make `first.mp4`, and these make the file of that.
  std::vector<int> numbers = counting(0, master.frames);
  Fraction fps = master.fps;
  int channels = 1;
  int colour_error = 4;
  double sync_error = 0.002;
};

std::ostream& operator<<(std::ostream& out, const Kind& kind) { return out << kind.file; }

std::vector<int> padded(int before, std::vector<int> numbers, int after) {
  numbers.insert(numbers.begin(), before, int{numbers.front()});
  numbers.insert(numbers.end(), after, int{numbers.back()});
  return numbers;
}

std::vector<Kind> kinds() {
  const std::string x264 = " -c:v libx264 -preset veryfast -crf 10 -g 12 -pix_fmt yuv420p ";
  const std::string bt709 = " -vf scale=out_color_matrix=bt709 -colorspace bt709 ";
  const std::string vp9 = " -c:v libvpx-vp9 -deadline realtime -cpu-used 8 -crf 8 -b:v 0 -g 12 -pix_fmt yuv420p ";
  const std::string own_times = " -fps_mode passthrough ";
  return {
      {"b_frames.mp4", x264 + bt709},
      {"untagged_sd.mov", x264 + "-c:a pcm_s16le"},
      {"tagged_601.mp4", x264 + "-colorspace smpte170m"},
      {"untagged_hd.mp4", x264 + "-vf scale=out_color_matrix=bt709", {.size = {1280, 48}, .frames = 24}},
      {"full_range.mp4", x264 + "-vf scale=out_color_matrix=bt709:out_range=pc -colorspace bt709 -color_range pc"},
      {"ten_bits.mkv", x264 + bt709 + "-pix_fmt yuv420p10le -c:a flac"},
      {"prores_422.mov", "-vf scale=out_color_matrix=bt709,setparams=colorspace=bt709 -c:v prores_ks -c:a pcm_s24le"},
      {"odd_444.mp4", x264 + bt709 + "-pix_fmt yuv444p", {.size = {121, 67}}},
      {"odd_420.webm", vp9 + "-c:a libvorbis", {.size = {121, 67}}},
      {"rgb.mov", "-c:v png"},
      {"open_gop.mp4", x264 + "-x264-params open-gop=1:b-adapt=0:scenecut=0"},
      {"hevc.mp4", "-c:v libx265 -preset ultrafast -crf 8 -pix_fmt yuv420p -x265-params log-level=none:keyint=12"},
      {"fragments.mp4", x264 + "-movflags frag_keyframe+delay_moov"},
      {"ntsc.mkv", x264 + "-c:a flac", {.fps = {30000, 1001}}},
      {"film.mp4", x264, {.fps = {24000, 1001}}},
      {"slow.mp4", x264, {.frames = 24, .fps = {5, 1}}},
      {.file = "fast.mp4",
       .arguments = x264,
       .master = {.frames = 241, .fps = {120, 1}},
       .numbers = counting(0, 241, 2),
       .fps = {60, 1}},
      // FFmpeg 5 writes this with the picture late by Opus's priming, of 6.5 ms.
      {.file = "browser.webm", .arguments = vp9 + "-live 1", .sync_error = 0.008},
      {"broadcast.ts", x264 + "-c:a ac3 -output_ts_offset 7200"},
      {"dvd.mpg", "-c:v mpeg2video -q:v 1 -bf 2 -f vob"},
      {"camera.avi", "-c:v mjpeg -q:v 1 -c:a pcm_s16le"},
      // AVI cannot say that B-frames delay the picture.
      {.file = "b_frames.avi", .arguments = x264 + "-an", .channels = 0},
      {.file = "animation.gif",
       .arguments = "-vf 'split[a][b],[a]palettegen[p],[b][p]paletteuse'",
       .master = {.fps = {20, 1}},
       .channels = 0},
      {"anamorphic.mp4", x264 + "-vf scale=90:64,setsar=4/3"},
      {"interlaced.ts", x264 + "-vf setfield=tff -flags +ildct+ilme"},
      {.file = "stereo_44k.mp4", .arguments = x264 + "-ac 2 -ar 44100", .channels = 2},
      {.file = "surround.mkv", .arguments = x264 + "-af 'pan=5.1(side)|FL=c0|FR=c0' -c:a flac", .channels = 6},
      {.file = "mute.mp4", .arguments = x264 + "-an", .channels = 0},
      {"late_sound.mp4", x264 + "-af atrim=start=0.7"},
      {"sound_with_gap.mkv", x264 + "-af 'aselect=not(between(t\\,0.3\\,0.9))' -c:a pcm_s16le"},
      {"short_sound.mp4", x264 + "-af atrim=end=1.6"},
      {.file = "late_picture.mp4",
       .arguments = x264 + own_times + "-vf trim=start_frame=15",
       .numbers = padded(15, counting(15, 60), 0)},
      {.file = "short_picture.mp4",
       .arguments = x264 + "-vf trim=end_frame=51 -c:a alac",
       .numbers = padded(0, counting(0, 51), 9)},
      {.file = "edit_list.mp4",
       .arguments = x264,
       .remux = "-ss 0.5 -i first.mp4 -c copy",
       .numbers = counting(15, 60)},
      {.file = "cover_art.mp4",
       .arguments = x264,
       .remux = "-f lavfi -i color=s=320x320:d=0.04 -i first.mp4 -map 0 -map 1 -c copy -c:v:0 mjpeg -disposition:v:0 "
                "attached_pic"},
  };
}

class EachKind : public testing::TestWithParam<Kind> {
 protected:
  Footage make() const {
    make_clip(folder, kind.master, kind.arguments + " " + (kind.remux.empty() ? kind.file : "first.mp4"));
    if (!kind.remux.empty()) ffmpeg(folder, kind.remux + " " + kind.file);
    return {folder.path() / kind.file, "clip"};
  }

  void check_sound(const Footage& footage) const {
    ASSERT_EQ(footage.sound().value_or(SoundFormat{.channels = 0}).channels, kind.channels);
    if (kind.channels == 0) return;
    const double flash =
        (std::ranges::find(kind.numbers, kind.master.beep_frame()) - kind.numbers.begin()) / kind.fps.value();
    EXPECT_NEAR(beep_time(footage), flash, kind.sync_error);
    EXPECT_NEAR(beep_time(footage, flash - 0.1), flash, kind.sync_error);
  }

  const Kind& kind = GetParam();
  ScratchFolder folder;
};

TEST_P(EachKind, IsReadSoughtAndRewrittenWithItsTimingAndColour) {
  const Footage source = make();
  const int frames = static_cast<int>(kind.numbers.size());
  ASSERT_EQ(size_of(source), kind.master.size);
  ASSERT_EQ(source.format().frames, frames);
  ASSERT_EQ(source.format().fps, kind.fps);
  const Seen seen = look_at(source);
  EXPECT_EQ(seen.numbers, kind.numbers);
  EXPECT_LE(seen.colour_error, kind.colour_error);
  for (const int first : {11, 12, 23, frames - 1}) {
    EXPECT_EQ(look_at(source, first).numbers, std::vector(kind.numbers.begin() + first, kind.numbers.end())) << first;
  }
  check_sound(source);

  const Footage result = retake(source, {5, 14}, folder.path() / "result.mp4");
  EXPECT_EQ(result.format(), source.format());
  EXPECT_EQ(result.own_format(), source.own_format());
  std::vector<int> numbers = kind.numbers;
  std::iota(numbers.begin() + 5, numbers.begin() + 14, kRetaken);
  const Seen rewritten = look_at(result);
  EXPECT_EQ(rewritten.numbers, numbers);
  EXPECT_LE(rewritten.colour_error, kind.colour_error + 2);
  check_sound(result);
}

INSTANTIATE_TEST_SUITE_P(Footage, EachKind, testing::ValuesIn(kinds()), [](const testing::TestParamInfo<Kind>& info) {
  std::string name = info.param.file;
  std::ranges::replace(name, '.', '_');
  return name;
});

}  // namespace
}  // namespace kinevox
