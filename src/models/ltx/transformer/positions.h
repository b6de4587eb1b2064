// Where each token is. A token stands for a cell of the clip, and its position is the middle of that cell.
#pragma once

#include <vector>

namespace kinevox::ltx {

inline constexpr int kCellFrames = 8;

// A list of the tokens' positions for each axis: seconds, and for pictures then the pixel row and the pixel column.
using Positions = std::vector<std::vector<float>>;

// The size of a video latent. Its tokens are in the order of frames, then rows, then columns.
struct LatentGrid {
  int frames = 0;
  int height = 0;
  int width = 0;

  // Of a clip of 8k+1 frames, whose sides are multiples of 32 pixels.
  static LatentGrid of_clip(int frames, int height, int width);

  int tokens() const { return frames * height * width; }
};

// How many of the clip's pixels along a side, and how many of its frames, one of a reference video's stands for.
struct ReferenceScale {
  int space = 1;
  int time = 1;
};

// The first latent frame stands for one frame, and each of the others for eight.
Positions video_positions(const LatentGrid& grid, double fps, const ReferenceScale& scale = {});

// Of one more latent frame, which stands for the single frame `frame`.
Positions keyframe_positions(const LatentGrid& grid, int frame, double fps);

// There are 25 a second, and at least one.
int audio_token_count(int frames, double fps);

// The first token stands for one mel frame of 10 ms, and each of the others for four.
Positions audio_positions(int tokens);

// In seconds.
struct TimeSpan {
  double start = 0;
  double end = 0;
};

// For each token, 1 if its cell overlaps the span, and else 0.
std::vector<float> video_mask(const LatentGrid& grid, double fps, const TimeSpan& span);
std::vector<float> audio_mask(int tokens, const TimeSpan& span);

}  // namespace kinevox::ltx
