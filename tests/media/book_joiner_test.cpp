// The ffmpeg and ffprobe programs measure what is written.
#include "media/book_joiner.h"

#include <fcntl.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "media/audio_encoder.h"
#include "media/subtitle_track.h"
#include "sounds.h"

namespace kinevox {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

class Joining : public testing::Test {
 protected:
  // With 0.3 s of silence at each end.
  void add(std::vector<float> sound, int rate, double pause) {
    sound.insert(sound.begin(), 3 * rate / 10, 0);
    sound.insert(sound.end(), 3 * rate / 10, 0);
    const std::filesystem::path path = folder.path() / fmt::format("{}.flac", order.pieces.size());
    const Descriptor file = open_file(path, O_WRONLY | O_CREAT);
    AudioEncoder encoder(file.get(), "piece", AudioFormat::flac, rate);
    encoder.write(sound);
    encoder.finish();
    order.pieces.push_back({.line = {.pause = pause}, .file = path});
  }

  JoinedBook join(AudioFormat format, const SpeechEvents& events = {}) {
    order.format = format;
    const Descriptor file = open_file(folder.path() / "out", O_WRONLY | O_CREAT | O_TRUNC);
    return join_book(order, file.get(), events);
  }

  std::string output_of(const std::string& command) {
    run_in(folder, command + " >report 2>&1");
    return read_file(folder.path() / "report");
  }
  std::string probe(const std::string& entries, const std::string& file = "out") {
    return output_of(fmt::format("ffprobe -v error -of csv=p=0 -show_entries {} {}", entries, file));
  }

  // "I:" for LUFS, and "Peak:" for the true peak.
  double measure(const std::string& label, const TimedLine& line) {
    const std::string report = output_of(
        fmt::format("ffmpeg -nostdin -i out -af atrim={}:{},ebur128=peak=true -f null -", line.start, line.end));
    return std::stod(report.substr(report.rfind(label) + label.size()));
  }

  ScratchFolder folder;
  JoinBookOrder order{.output_name = "out"};
};

TEST_F(Joining, BringsEveryPieceToOneLoudnessBelowTheCeiling) {
  add(tone(220, 0.9, 22050, 2), 22050, 0.4);
  add(tone(3000, 0.02, 24000, 2), 24000, 0.4);
  std::vector<float> spiky = tone(300, 0.03, 16000, 2);
  for (std::size_t i = 4000; i < spiky.size(); i += 8000) {
    std::ranges::copy(tone(1000, 0.9, 16000, 0.001), spiky.begin() + i);
  }
  add(spiky, 16000, 0.4);
  const JoinedBook joined = join(AudioFormat::mp3);
  EXPECT_EQ(joined.sample_rate, 24000);
  for (const TimedLine& line : joined.lines) EXPECT_NEAR(measure("I:", line), -20, 0.7) << line.start;
  EXPECT_LT(measure("Peak:", {0, joined.duration}), -2);
}

TEST_F(Joining, PutsEachLineAndWordWhereItSays) {
  add(tone(440, 0.5, 22050, 1), 22050, 1.25);
  add(std::vector<float>(800), 8000, 0);
  add(tone(880, 0.5, 16000, 0.2), 16000, 0.5);
  order.pieces[0].heard = {{"a", 0, 0.8}, {"b", 0.8, 1.6}};
  order.sample_rate = 8000;
  for (const double speed : {1.0, 2.0}) {
    order.speed = speed;
    const JoinedBook joined = join(AudioFormat::pcm);
    const auto samples = values_in<std::int16_t>(read_file(folder.path() / "out"));
    EXPECT_EQ(std::ssize(samples), std::llround(joined.duration * 8000));
    const auto peak = [&](double from, double to) {
      return *std::max_element(samples.begin() + std::lround(from * 8000), samples.begin() + std::lround(to * 8000));
    };
    const TimedLine &first = joined.lines.at(0), &last = joined.lines.at(2);
    EXPECT_NEAR(first.end - first.start, 1.09 / speed, 0.02);
    EXPECT_NEAR(joined.lines[1].start - first.end, 1.25, 1e-9);
    EXPECT_EQ(peak(first.end, last.start), 0);
    EXPECT_EQ(peak(last.end, joined.duration), 0);
    EXPECT_NEAR(peak(last.start, last.end), peak(first.start, first.end), 1200);  // A short word is levelled too.
    EXPECT_EQ(first.words.at(0).start, 0);
    EXPECT_THAT(first.words.at(1).start, DoubleNear(0.53 / speed, 0.015));
    EXPECT_EQ(first.words.at(1).end, first.end);
  }
}

TEST_F(Joining, WritesChaptersAndNames) {
  add(tone(440, 0.5, 24000, 1), 24000, 0.61);
  add(tone(440, 0.5, 24000, 1), 24000, 0.21);
  order.title = "Zoë = 1";
  order.author = "Ann";
  order.chapters = {{"Één", 0}, {"第二", 1}};
  for (const AudioFormat format : {AudioFormat::m4b, AudioFormat::mp3, AudioFormat::opus, AudioFormat::flac}) {
    SCOPED_TRACE(to_string(format));
    EXPECT_DOUBLE_EQ(join(format).duration, 3);
    EXPECT_EQ(probe("chapter=start_time:chapter_tags=title"), "0.000000,Één\n1.700000,第二\n");
    EXPECT_NEAR(std::stod(probe("format=duration")), 3, 0.08);
    const std::string tags = probe("format_tags:stream_tags");
    EXPECT_THAT(tags, testing::AllOf(HasSubstr("Zoë = 1"), HasSubstr("Ann")));
    EXPECT_EQ(tags.find("M4B ") != std::string::npos, format == AudioFormat::m4b);
  }
}

TEST_F(Joining, SaysWhenAFormatHasNoRoomForAllChapters) {
  add(tone(440, 0.5, 8000, 0.01), 8000, 0);
  order.pieces.resize(300, order.pieces[0]);
  for (int i = 0; i < 300; ++i) order.chapters.push_back({"A", i});
  std::vector<std::string> warnings;
  for (const auto& [format, count] : {std::pair(AudioFormat::m4b, 300), std::pair(AudioFormat::mp3, 255)}) {
    join(format, {.warning = [&](const std::string& text) { warnings.push_back(text); }});
    EXPECT_EQ(std::ranges::count(probe("chapter=id"), '\n'), count);
  }
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("mp3 holds 255")));
}

TEST_F(Joining, SubtitlesLeaveAClipsPacketsAsTheyWere) {
  ffmpeg(folder,
         "-f lavfi -i testsrc=size=64x64:rate=8:duration=3 -f lavfi -i sine=duration=3 -metadata comment=Hi a.mp4");
  const std::vector<Cue> cues = {{"Zoë & co", 0.25, 1}, {"Two\nrows", 2, 2.9}};
  copy_with_subtitles(folder.path() / "a.mp4", cues, "deu", open_file(folder.path() / "out", O_WRONLY | O_CREAT).get(),
                      "out");
  for (const char* stream : {"v", "a"}) {
    const std::string entries =
        fmt::format("packet=pts,dts,data_hash -show_data_hash crc32 -select_streams {}", stream);
    EXPECT_EQ(probe(entries), probe(entries, "a.mp4"));
  }
  EXPECT_EQ(probe("stream=codec_name:stream_tags=language:format_tags=comment -select_streams s"),
            "mov_text,deu\nHi\n");
  std::string shown = output_of("ffmpeg -nostdin -v error -i out -f webvtt -");
  std::erase(shown, '\r');
  EXPECT_EQ(shown, "WEBVTT\n\n00:00.250 --> 00:01.000\nZoë & co\n\n00:02.000 --> 00:02.900\nTwo\nrows\n");
  const std::string bytes = read_file(folder.path() / "out");
  EXPECT_LT(bytes.find("moov"), bytes.find("mdat"));
}

}  // namespace
}  // namespace kinevox
