// RoPE magnifies a position 15,000 times, so the arithmetic here is in float32 and in the order of the reference's.
#include "models/ltx/transformer/positions.h"

#include <algorithm>
#include <cassert>
#include <cmath>

namespace kinevox::ltx {
namespace {

constexpr int kCellPixels = 32;
constexpr int kCellMelFrames = 4;
constexpr int kMelRate = 100;

// Where cell `index` begins, if the first holds one step and the others `size` each.
int causal_edge(int index, int size) { return std::max(0, (index - 1) * size + 1); }

// In seconds, less `lead`.
float middle(int begin, int end, double rate, float lead = 0) {
  const auto seconds = [&](int step) {
    return std::max(0.0F, static_cast<float>(step) / static_cast<float>(rate) - lead);
  };
  return (seconds(begin) + seconds(end)) / 2;
}

void append_frame(Positions& positions, const LatentGrid& grid, float time, int scale = 1) {
  for (int row = 0; row < grid.height; ++row) {
    for (int column = 0; column < grid.width; ++column) {
      positions[0].push_back(time);
      positions[1].push_back((row + 0.5F) * kCellPixels * scale);
      positions[2].push_back((column + 0.5F) * kCellPixels * scale);
    }
  }
}

std::vector<float> mask_of(int cells, int size, double rate, int tokens_each, const TimeSpan& span) {
  std::vector<float> mask;
  for (int cell = 0; cell < cells; ++cell) {
    const bool overlaps = causal_edge(cell + 1, size) / rate > span.start && causal_edge(cell, size) / rate < span.end;
    mask.insert(mask.end(), tokens_each, overlaps ? 1 : 0);
  }
  return mask;
}

}  // namespace

LatentGrid LatentGrid::of_clip(int frames, int height, int width) {
  assert(frames % kCellFrames == 1 && height % kCellPixels == 0 && width % kCellPixels == 0);
  return {.frames = frames / kCellFrames + 1, .height = height / kCellPixels, .width = width / kCellPixels};
}

Positions video_positions(const LatentGrid& grid, double fps, const ReferenceScale& scale) {
  // At a lower rate too, the first cell is the clip's first frame.
  const float lead = static_cast<float>(scale.time - 1) * (1 / static_cast<float>(fps));
  Positions positions(3);
  for (int frame = 0; frame < grid.frames; ++frame) {
    const float time =
        middle(causal_edge(frame, kCellFrames), causal_edge(frame + 1, kCellFrames), fps / scale.time, lead);
    append_frame(positions, grid, time, scale.space);
  }
  return positions;
}

Positions keyframe_positions(const LatentGrid& grid, int frame, double fps) {
  Positions positions(3);
  append_frame(positions, grid, middle(frame, frame + 1, fps));
  return positions;
}

int audio_token_count(int frames, double fps) {
  constexpr double kTokenRate = static_cast<double>(kMelRate) / kCellMelFrames;
  return std::max(1, static_cast<int>(std::nearbyint(frames / fps * kTokenRate)));  // A tie goes to the even count.
}

Positions audio_positions(int tokens) {
  Positions positions(1);
  for (int token = 0; token < tokens; ++token) {
    positions[0].push_back(
        middle(causal_edge(token, kCellMelFrames), causal_edge(token + 1, kCellMelFrames), kMelRate));
  }
  return positions;
}

std::vector<float> video_mask(const LatentGrid& grid, double fps, const TimeSpan& span) {
  return mask_of(grid.frames, kCellFrames, fps, grid.height * grid.width, span);
}

std::vector<float> audio_mask(int tokens, const TimeSpan& span) {
  return mask_of(tokens, kCellMelFrames, kMelRate, 1, span);
}

}  // namespace kinevox::ltx
