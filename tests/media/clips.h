// Clips that show their own timing and colour: bars in the top half, and the frame's number in binary below. The sound
// is silent but for a beep that begins with one frame.
#pragma once

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>

#include "media/clip_encoder.h"
#include "media/frame_reader.h"
#include "media/sounds.h"

namespace kinevox {

using Rgb = std::array<int, 3>;
inline constexpr std::array<Rgb, 6> kBars = {
    {{128, 128, 128}, {180, 170, 30}, {30, 170, 180}, {30, 180, 40}, {180, 40, 30}, {30, 40, 180}}};
inline constexpr int kBits = 10;

struct Master {
  Size size = {120, 64};
  int frames = 60;
  Fraction fps = {30, 1};

  int beep_frame() const { return frames * 3 / 4; }
};

inline std::vector<std::uint8_t> numbered_frames(Size size, int first, int count) {
  std::vector<std::uint8_t> rgb(std::size_t{3} * size.width * size.height * count);
  std::uint8_t* out = rgb.data();
  for (int number = first; number < first + count; ++number) {
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        const int bit = 255 * (number >> (x * kBits / size.width) & 1);
        for (int c = 0; c < 3; ++c) *out++ = y < size.height / 2 ? kBars[x * kBars.size() / size.width][c] : bit;
      }
    }
  }
  return rgb;
}

// Runs ffmpeg on the master's picture and sound, as its inputs 0 and 1.
inline void make_clip(const ScratchFolder& folder, const Master& master, const std::string& arguments) {
  const std::vector<std::uint8_t> rgb = numbered_frames(master.size, 0, master.frames);
  folder.write("master.rgb", {reinterpret_cast<const char*>(rgb.data()), rgb.size()});
  const double beep = master.beep_frame() / master.fps.value();
  ffmpeg(folder, fmt::format("-f rawvideo -pix_fmt rgb24 -s {0}x{1} -framerate {2}/{3} -i master.rgb -f lavfi "
                             "-i \"aevalsrc='0.5*cos(2*PI*1000*(t-{4}))*between(t,{4},{4}+0.05)':s=48000:d={5}\" "
                             "-sws_flags bicubic+accurate_rnd {6}",
                             master.size.width, master.size.height, master.fps.numerator, master.fps.denominator, beep,
                             master.frames / master.fps.value(), arguments));
}

struct Seen {
  std::vector<int> numbers;
  int colour_error = 0;  // The most that any value of a bar is off.
};

inline Seen look_at(std::span<const std::uint8_t> rgb, Size size) {
  Seen seen;
  for (; !rgb.empty(); rgb = rgb.subspan(std::size_t{3} * size.width * size.height)) {
    const auto cell = [&](int y, int i, int count) {
      return &rgb[3 * (y * size.width + (2 * i + 1) * size.width / (2 * count))];
    };
    int& number = seen.numbers.emplace_back();
    for (int bit = 0; bit < kBits; ++bit) number |= (cell(size.height * 3 / 4, bit, kBits)[1] > 127 ? 1 : 0) << bit;
    for (int bar = 0; bar < std::ssize(kBars); ++bar) {
      for (int c = 0; c < 3; ++c) {
        seen.colour_error =
            std::max(seen.colour_error, std::abs(cell(size.height / 4, bar, kBars.size())[c] - kBars[bar][c]));
      }
    }
  }
  return seen;
}

inline Size size_of(const Footage& footage) { return {footage.format().width, footage.format().height}; }

// From `first` to the end.
inline Seen look_at(const Footage& footage, int first = 0) {
  return look_at(FrameReader(footage, first, size_of(footage)).read(footage.format().frames - first), size_of(footage));
}

inline std::ptrdiff_t first_loud(const std::vector<float>& samples) {
  return std::ranges::find_if(samples, [](float x) { return std::abs(x) > 0.2F; }) - samples.begin();
}

// In seconds, as a reader finds it that begins at `from`.
inline double beep_time(const Footage& footage, double from = 0) {
  const std::int64_t first = std::llround(from * 48000);
  const auto samples = SoundReader(footage, first, {48000, 1}).read(std::llround(footage.duration() * 48000) - first);
  return static_cast<double>(first + first_loud(samples)) / 48000;
}

inline std::vector<int> counting(int first, int end, int step = 1) {
  std::vector<int> numbers;
  for (int number = first; number < end; number += step) numbers.push_back(number);
  return numbers;
}

inline Footage write_clip(const std::filesystem::path& path, const VideoFormat& format, const ClipOptions& options,
                          const std::function<void(ClipEncoder&)>& write) {
  const Descriptor file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
  ClipEncoder encoder(file.get(), path.string(), format, "", options);
  write(encoder);
  encoder.finish();
  return {path, "clip"};
}

inline constexpr int kRetaken = 512;

// The frames in `span` become new ones, numbered from kRetaken.
inline Footage retake(const Footage& source, FrameSpan span, const std::filesystem::path& path) {
  const VideoFormat& format = source.format();
  return write_clip(path, format, {.sound = source.sound(), .sources = {source}}, [&](ClipEncoder& encoder) {
    if (const std::optional<SoundFormat> sound = source.sound()) {
      encoder.add_sound(SoundReader(source, 0, *sound), first_sample_of(format.frames, format.fps, sound->sample_rate));
    }
    encoder.copy_frames(source, {0, span.first}, [](int) {});
    encoder.replace_frames(source, span.first, numbered_frames(size_of(source), kRetaken, span.end - span.first));
    encoder.copy_frames(source, {span.end, format.frames}, [](int) {});
  });
}

}  // namespace kinevox
