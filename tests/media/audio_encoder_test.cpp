#include "media/audio_encoder.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>

#include "media/sounds.h"

namespace kinevox {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using enum AudioFormat;

constexpr std::array kFormats = {wav, mp3, opus, flac, aac, m4a, pcm};

// What it holds at once is more than any test writes.
class Pipe {
 public:
  Pipe() {
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) throw io_error("make", "a pipe");
    out_ = Descriptor(ends[0]);
    in_ = Descriptor(ends[1]);
  }

  int in() const { return in_.get(); }

  std::string drain() const {
    int size = 0;
    ::ioctl(out_.get(), FIONREAD, &size);
    std::string bytes(size, '\0');
    EXPECT_EQ(::read(out_.get(), bytes.data(), size), size);
    return bytes;
  }

 private:
  Descriptor in_, out_;
};

void encode(int fd, AudioFormat format, int rate, std::span<const float> samples, std::size_t chunk = 1 << 20) {
  AudioEncoder encoder(fd, "the output", format, rate);
  for (std::size_t i = 0; i < samples.size(); i += chunk)
    encoder.write(samples.subspan(i, std::min(chunk, samples.size() - i)));
  encoder.finish();
}

class EncodeAudio : public testing::Test {
 protected:
  std::string as_file(AudioFormat format, int rate, const std::vector<float>& samples,
                      std::size_t chunk = 1 << 20) const {
    encode(open_file(path, O_WRONLY | O_CREAT | O_TRUNC).get(), format, rate, samples, chunk);
    return read_file(path);
  }

  static std::string as_stream(AudioFormat format, int rate, const std::vector<float>& samples,
                               std::size_t chunk = 1 << 20) {
    const Pipe pipe;
    encode(pipe.in(), format, rate, samples, chunk);
    return pipe.drain();
  }

  ScratchFolder folder;
  const std::filesystem::path path = folder.path() / "out";
  const std::vector<float> second = tone(440, 0.5, 22050, 1);
};

TEST_F(EncodeAudio, EveryFormatPlaysBackFromAFileAndFromAStream) {
  for (const AudioFormat format : kFormats) {
    SCOPED_TRACE(to_string(format));
    folder.write("file", as_file(format, 22050, second));
    folder.write("stream", as_stream(format, 22050, second));
    // Where no length is stated, ffmpeg takes the short last block of bare samples for damage.
    const char* strict = format == wav || format == pcm ? "" : "-xerror";
    ffmpeg(folder, fmt::format("{1} {0} -i file {0} -i stream -map 0 -f f32le file.raw -map 1 -f f32le stream.raw",
                               format == pcm ? "-f s16le -ar 22050" : "", strict));
    const int rate = AudioEncoder(-1, "", format, 22050).sample_rate();
    EXPECT_EQ(rate, format == opus ? 48000 : 22050);
    for (const std::string name : {"file", "stream"}) {
      const std::vector<float> samples = values_in<float>(read_file(folder.path() / (name + ".raw")));
      const bool padded = format == aac || format == m4a || (format == mp3 && name == "stream");
      EXPECT_GE(samples.size(), rate) << name;
      EXPECT_LE(samples.size(), rate + (padded ? 2048 : 0)) << name;
      EXPECT_NEAR(amplitude_at(440, samples, rate), 0.5, 0.03) << name;
    }
  }
}

TEST_F(EncodeAudio, GivesTheSameBytesHoweverTheSamplesAreDivided) {
  for (const AudioFormat format : kFormats) {
    EXPECT_TRUE(as_file(format, 22050, second) == as_file(format, 22050, second, 37)) << to_string(format);
    EXPECT_TRUE(as_stream(format, 22050, second) == as_stream(format, 22050, second, 37)) << to_string(format);
  }
}

TEST_F(EncodeAudio, StreamsAsItGoesAndNotBeforeTheFirstSamples) {
  for (const AudioFormat format : kFormats) {
    SCOPED_TRACE(to_string(format));
    const Pipe pipe;
    AudioEncoder encoder(pipe.in(), "the output", format, 24000);
    EXPECT_EQ(pipe.drain(), "");
    for (int i = 0; i < 3; ++i) {
      encoder.write(tone(440, 0.5, 24000, 0.5));
      EXPECT_GT(pipe.drain().size(), 1000);
    }
  }
}

TEST_F(EncodeAudio, SpeedChangesTheLengthAndNotThePitch) {
  const std::vector<float> samples = tone(440, 0.5, 22050, 4);
  for (const double speed : {0.25, 0.8, 1.5, 4.0}) {
    SCOPED_TRACE(speed);
    const auto encoded = [&](std::size_t chunk) {
      const Descriptor file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
      AudioEncoder encoder(file.get(), "out", pcm, 22050, {.sample_rate = 16000, .speed = speed});
      for (std::size_t i = 0; i < samples.size(); i += chunk) encoder.write(std::span(samples).subspan(i, chunk));
      encoder.finish();
      EXPECT_NEAR(encoder.duration(), 4 / speed, 0.04 * 4 / speed);
      return values_in<std::int16_t>(read_file(path));
    };
    const std::vector<std::int16_t> whole = encoded(samples.size());
    EXPECT_TRUE(whole == encoded(441));
    // Cycles are counted, since the joins shift the phase.
    int cycles = 0;
    for (int i = 4000; i < 12000; ++i) cycles += whole.at(i) < 0 && whole.at(i + 1) >= 0 ? 1 : 0;
    EXPECT_NEAR(cycles, 440 / 2.0, 1);
  }
}

TEST_F(EncodeAudio, RoundsAndClipsTo16Bits) {
  const std::vector<float> samples = {0, 0.5F, -1, 1, 7, -7, 1.4F / 32768, -1.6F / 32768};
  EXPECT_THAT(values_in<std::int16_t>(as_file(pcm, 24000, samples)),
              ElementsAre(0, 16384, -32768, 32767, 32767, -32768, 1, -2));
}

TEST_F(EncodeAudio, WritesLessThanAFrameAtAnyRate) {
  for (const AudioFormat format : kFormats) {
    for (const int rate : {8000, 23456, 96000})
      EXPECT_FALSE(as_file(format, rate, tone(440, 0.5, rate, 0.01)).empty()) << to_string(format);
  }
}

TEST_F(EncodeAudio, AFileStatesItsLength) {
  const std::string wave = as_file(wav, 22050, second);
  EXPECT_EQ(values_in<std::uint32_t>(wave)[1], wave.size() - 8);
  EXPECT_EQ(values_in<std::uint32_t>(wave.substr(wave.find("data")))[1], 2 * second.size());
  EXPECT_EQ(as_file(flac, 22050, second).substr(22, 4), std::string("\0\0\x56\x22", 4));  // 22050, in STREAMINFO.
}

TEST_F(EncodeAudio, LeavesWhatElseIsWrittenToTheDescriptor) {
  for (const AudioFormat format : kFormats) {
    const std::string alone = as_file(format, 22050, second);
    const Descriptor file = open_file(path, O_WRONLY | O_TRUNC);
    write_all(file.get(), "before", "out");
    encode(file.get(), format, 22050, second);
    write_all(file.get(), "after", "out");
    EXPECT_TRUE(read_file(path) == "before" + alone + "after") << to_string(format);

    folder.write("out", "before");
    encode(open_file(path, O_WRONLY | O_APPEND).get(), format, 22050, second);
    EXPECT_TRUE(read_file(path) == "before" + as_stream(format, 22050, second)) << to_string(format);
  }
}

TEST_F(EncodeAudio, ReportsAFullDisk) {
  if (!std::filesystem::exists("/dev/full")) GTEST_SKIP() << "This system has no device that is always full.";
  const Descriptor full = open_file("/dev/full", O_WRONLY);
  for (const AudioFormat format : kFormats) {
    EXPECT_THAT(error_from(ErrorCode::disk_full, [&] { encode(full.get(), format, 22050, second); }),
                HasSubstr("Cannot write the output: No space left"));
  }
}

}  // namespace
}  // namespace kinevox
