#include "media/audio_decoder.h"

#include <gmock/gmock.h>

#include "media/sounds.h"

namespace kinevox {
namespace {

using testing::HasSubstr;

constexpr int kRate = 24000;

class DecodeAudio : public testing::Test {
 protected:
  // A second of `channels`, which are expressions in the time t, written with these output arguments.
  void make(const std::string& channels, int rate, const std::string& output) const {
    ffmpeg(folder, fmt::format("-f lavfi -i 'aevalsrc={}:s={}:d=1' {}", channels, rate, output));
  }

  std::vector<float> decode(const std::string& name, int max_seconds = 10) const {
    return decode_audio(folder.path() / name, {.sample_rate = kRate, .max_seconds = max_seconds, .field = "ref_audio"});
  }

  std::string refusal_of(const std::string& name) const {
    return error_from(ErrorCode::invalid_request, [&] { decode(name); });
  }

  const std::string sine = "0.5*sin(2*PI*440*t)";
  ScratchFolder folder;
};

TEST_F(DecodeAudio, LeavesSamplesAtTheWantedRateExactlyAsTheyAre) {
  make(sine, kRate, "16.wav -c:a pcm_s24le 24.wav -c:a pcm_f32le 32.wav -c:a pcm_u8 8.wav");
  for (const char* name : {"8.wav", "16.wav", "24.wav", "32.wav"}) {
    ffmpeg(folder, fmt::format("-i {} -f f32le raw", name));
    EXPECT_EQ(decode(name), values_in<float>(read_file(folder.path() / "raw"))) << name;
  }
}

TEST_F(DecodeAudio, ReadsCommonFormatsAndRates) {
  make(sine + "|" + sine, 44100,
       "a.wav a.flac a.mp3 a.ogg a.opus a.m4a a.aac a.aiff a.caf a.webm a.wma -c:a alac alac.m4a "
       "-ar 8000 -c:a pcm_mulaw phone.wav -ar 96000 high.flac -f mp3 misnamed.wav");
  ffmpeg(folder, "-f lavfi -i color=s=16x16:d=1 -i a.wav -c:v mpeg4 video.mp4");
  for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
    const std::vector<float> samples = decode(file.path().filename());
    EXPECT_NEAR(samples.size(), kRate, kRate / 20.0) << file;
    EXPECT_NEAR(amplitude_at(440, samples, kRate), 0.5, 0.03) << file;
  }
}

TEST_F(DecodeAudio, TakesTheMeanOfAllChannels) {
  make("0.6*sin(2*PI*440*t)|0|0|0.6*sin(2*PI*100*t)|0|0", 48000, "surround.wav");
  const std::vector<float> samples = decode("surround.wav");
  EXPECT_EQ(samples.size(), kRate);
  EXPECT_NEAR(amplitude_at(440, samples, kRate), 0.1, 1e-3);
  EXPECT_NEAR(amplitude_at(100, samples, kRate), 0.1, 1e-3);
}

TEST_F(DecodeAudio, DoesNotFoldBackWhatTheNewRateCannotHold) {
  make("0.5*sin(2*PI*12600*t)", 48000, "high.wav");
  EXPECT_LT(amplitude_at(11400, decode("high.wav"), kRate), 1e-3);
}

TEST_F(DecodeAudio, FollowsAChangeOfRate) {
  make(sine, 44100, "a.mp3 -ar 16000 b.mp3");
  folder.write("both.mp3", read_file(folder.path() / "a.mp3") + read_file(folder.path() / "b.mp3"));
  EXPECT_NEAR(decode("both.mp3").size(), 2 * kRate, kRate / 4.0);
}

TEST_F(DecodeAudio, TakesAPathAsAPath) {
  make(sine, kRate, "a.wav");
  for (const char* name : {"concat:a.wav|a.wav", "take %d?.wav"}) {
    std::filesystem::copy_file(folder.path() / "a.wav", folder.path() / name);
    EXPECT_EQ(decode(name).size(), kRate);
  }
  const std::string url = "file:" + (folder.path() / "a.wav").string();
  EXPECT_THAT(error_from(ErrorCode::io, [&] { decode_audio(url, {kRate, 10}); }), HasSubstr("No such file"));
}

TEST_F(DecodeAudio, FollowsNoPlaylist) {
  make(sine, kRate, "a.mp3");
  folder.write("list.wav", "ffconcat version 1.0\nfile a.mp3\n");
  folder.write("list.m3u8", fmt::format("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}/a.mp3\n#EXT-X-ENDLIST\n",
                                        folder.path().string()));
  EXPECT_THAT(refusal_of("list.wav"), HasSubstr("not a recording"));
  EXPECT_THAT(refusal_of("list.m3u8"), HasSubstr("not a recording"));
}

TEST_F(DecodeAudio, StopsAtTheLimitWithoutReadingOn) {
  make(sine, kRate, "a.wav");
  EXPECT_EQ(decode("a.wav", /*max_seconds=*/1).size(), kRate);
  ffmpeg(folder, "-i a.wav -f au - | cat > endless.au");  // From a pipe, its header states no length.
  std::filesystem::resize_file(folder.path() / "endless.au", std::uintmax_t{100} << 30);
  EXPECT_THAT(refusal_of("endless.au"), HasSubstr("longer than the limit of 10 seconds"));
}

TEST_F(DecodeAudio, RefusesWhatIsNoRecording) {
  folder.write("empty.wav", "");
  folder.write("words.mp3", "These are words, and not a recording.\n");
  ffmpeg(folder, "-f lavfi -i color=s=16x16:d=1 -c:v mpeg4 mute.mp4");
  make("0/0", kRate, "-c:a pcm_f32le nan.wav");
  make(sine, kRate, "a.m4a");
  folder.write("cut.m4a", read_file(folder.path() / "a.m4a").substr(0, 2000));
  EXPECT_THAT(refusal_of("empty.wav"), HasSubstr("empty.wav is not a recording"));
  EXPECT_THAT(refusal_of("words.mp3"), HasSubstr("words.mp3 is not a recording"));
  EXPECT_THAT(refusal_of("mute.mp4"), HasSubstr("holds no sound"));
  EXPECT_THAT(refusal_of("nan.wav"), HasSubstr("damaged"));
  EXPECT_THAT(refusal_of("cut.m4a"), HasSubstr("damaged"));
  EXPECT_THAT(error_from(ErrorCode::io, [&] { decode("."); }), HasSubstr("not a folder"));
}

}  // namespace
}  // namespace kinevox
