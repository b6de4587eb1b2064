#include "models/ltx/transformer/guidance.h"

#include <algorithm>
#include <utility>

#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

// Over all of [tokens, channels], as [1, 1].
Tensor deviation(const Tensor& x) {
  const auto average = [](const Tensor& y) { return mean(mean(y, 1), 0); };
  const Tensor centred = x - average(x);
  return sqrt(average(centred * centred));
}

}  // namespace

Guide::Guide(const std::optional<Guidance>& guidance, const Both<Track>& tracks, int blocks) {
  if (!guidance) return;
  const GuidanceScales video = tracks.video.frozen ? GuidanceScales{} : guidance->scales.video;
  const GuidanceScales audio = tracks.audio.frozen ? GuidanceScales{} : guidance->scales.audio;
  const auto add = [&](Variant variant, float video_weight, float audio_weight) {
    if (video_weight == 0 && audio_weight == 0) return;
    variants_.push_back(std::move(variant));
    weights_.video.push_back(video_weight);
    weights_.audio.push_back(audio_weight);
  };
  // A frozen track is perturbed too, which the other one notices.
  const Both<bool> perturbed = {guidance->scales.video.stg != 0, guidance->scales.audio.stg != 0};
  add({.text = guidance->negative_text}, video.cfg - 1, audio.cfg - 1);
  add({.omit = {.self_attention = perturbed}, .block = std::min(guidance->stg_block, blocks - 1)}, video.stg,
      audio.stg);
  add({.omit = {.between_streams = true}}, video.modality - 1, audio.modality - 1);
  rescale_ = {video.rescale, audio.rescale};
}

Both<Tensor> Guide::predict(const Both<Track>& tracks, float sigma, const std::vector<Both<Tensor>>& velocities) const {
  const auto mix = [&](const Track& track, Tensor Both<Tensor>::*stream, const std::vector<float>& weights,
                       float rescale) {
    const Tensor timesteps = mask_column(track) * sigma;
    const auto clean = [&](std::size_t pass) { return track.latent - velocities[pass].*stream * timesteps; };
    const Tensor plain = clean(0);
    Tensor mixed = plain;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if (weights[i] != 0) mixed = mixed + (plain - clean(1 + i)) * weights[i];
    }
    if (rescale != 0) mixed = mixed * (deviation(plain) / deviation(mixed) * rescale + (1 - rescale));
    return hold_given(track, mixed);
  };
  return {mix(tracks.video, &Both<Tensor>::video, weights_.video, rescale_.video),
          mix(tracks.audio, &Both<Tensor>::audio, weights_.audio, rescale_.audio)};
}

}  // namespace kinevox::ltx
