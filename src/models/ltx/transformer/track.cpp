#include "models/ltx/transformer/track.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

Tensor as_tokens(const Tensor& latent) { return cast(reshape(latent, {-1, latent.size(-1)}), DType::f32); }

Track generated_track(const Tensor& latent, Positions positions, int first_frame_tokens) {
  const Tensor tokens = as_tokens(latent);
  return {.latent = tokens,
          .clean = tokens,
          .mask = std::vector<float>(tokens.size(0), 1),
          .positions = std::move(positions),
          .first_frame_tokens = first_frame_tokens};
}

void append(Track& track, const Tensor& tokens, const Positions& positions, float strength) {
  track.latent = pad(track.latent, 0, 0, tokens.size(0));
  track.clean = concat({track.clean, tokens}, 0);
  track.mask.insert(track.mask.end(), tokens.size(0), 1 - strength);
  for (std::size_t axis = 0; axis < positions.size(); ++axis) {
    track.positions[axis].insert(track.positions[axis].end(), positions[axis].begin(), positions[axis].end());
  }
}

}  // namespace

LatentGrid grid_of(const Tensor& latent) {
  const auto size = [&](int axis) { return static_cast<int>(latent.size(axis)); };
  return {.frames = size(0), .height = size(1), .width = size(2)};
}

Track video_track(const Tensor& latent, double fps) {
  const LatentGrid grid = grid_of(latent);
  return generated_track(latent, video_positions(grid, fps), grid.height * grid.width);
}

Track audio_track(const Tensor& latent) {
  return generated_track(latent, audio_positions(static_cast<int>(latent.size(0))), 0);
}

void freeze(Track& track) {
  std::ranges::fill(track.mask, 0.0F);
  track.frozen = true;
}

void add_keyframe(Track& video, const Keyframe& keyframe, double fps) {
  const Tensor tokens = as_tokens(keyframe.latent);
  const std::int64_t count = tokens.size(0);
  assert(count == video.first_frame_tokens);
  if (keyframe.frame == 0) {
    video.clean = concat({tokens, slice(video.clean, 0, count, video.clean.size(0))}, 0);
    std::fill_n(video.mask.begin(), count, 1 - keyframe.strength);
    return;
  }
  append(video, tokens, keyframe_positions(grid_of(keyframe.latent), keyframe.frame, fps), keyframe.strength);
}

void add_reference(Track& video, const Reference& reference, double fps) {
  append(video, as_tokens(reference.latent), video_positions(grid_of(reference.latent), fps, reference.scale),
         reference.strength);
}

Tensor video_latent(const Track& video, const LatentGrid& grid) {
  return reshape(slice(video.latent, 0, 0, grid.tokens()), {grid.frames, grid.height, grid.width, -1});
}

Tensor mask_column(const Track& track) {
  return from_floats(track.mask, {std::ssize(track.mask), 1}, track.latent.device());
}

Tensor hold_given(const Track& track, const Tensor& x) {
  const Tensor mask = mask_column(track);
  return x * mask + track.clean * (mask * -1 + 1);
}

void add_noise(Track& track, const Tensor& noise, float sigma) {
  track.latent = hold_given(track, track.latent * (1 - sigma) + noise * sigma);
}

}  // namespace kinevox::ltx
