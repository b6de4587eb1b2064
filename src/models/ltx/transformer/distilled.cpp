#include "models/ltx/transformer/distilled.h"

#include <array>
#include <utility>

namespace kinevox::ltx {
namespace {

constexpr std::array kSigmas = {1.0F, 0.99375F, 0.9875F, 0.98125F, 0.975F, 0.909375F, 0.725F, 0.421875F, 0.0F};
constexpr int kSecondStageSteps = 3;

}  // namespace

Both<Tensor> sample_distilled(const Transformer& transformer, const DistilledJob& job) {
  const auto run = [&](const Both<Tensor>& latents, const LatentGrid& grid, const DistilledStage& stage,
                       const Schedule& schedule) -> Both<Tensor> {
    Both<Track> tracks = {video_track(latents.video, job.shape.fps), audio_track(latents.audio)};
    for (const Keyframe& keyframe : stage.keyframes) add_keyframe(tracks.video, keyframe, job.shape.fps);
    tracks = sample_stage(transformer, std::move(tracks), job.text, schedule, job.noise, stage.progress);
    return {video_latent(tracks.video, grid), tracks.audio.latent};
  };

  const TransformerConfig& c = transformer.config();
  const auto [frames, height, width, fps] = job.shape;
  const LatentGrid half = LatentGrid::of_clip(frames, height / 2, width / 2);
  Both<Tensor> latents = {zeros({half.frames, half.height, half.width, c.video.channels}, transformer.device()),
                          zeros({audio_token_count(frames, fps), c.audio.channels}, transformer.device())};
  const StepRule rule = c.ancestral ? StepRule::ancestral : StepRule::euler;
  latents = run(latents, half, job.first, {.name = "the first stage of denoising", .sigmas = kSigmas, .rule = rule});

  latents.video = job.upscale(latents.video);
  require_finite(latents.video, "the latent upscaler");

  return run(latents, LatentGrid::of_clip(frames, height, width), job.second,
             {.name = "the second stage of denoising", .sigmas = std::span(kSigmas).last(kSecondStageSteps + 1)});
}

}  // namespace kinevox::ltx
