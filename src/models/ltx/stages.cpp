#include "models/ltx/stages.h"

#include <algorithm>
#include <utility>

#include "models/finite.h"
#include "models/ltx/transformer/sigmas.h"
#include "models/ltx/video_vae/decoder.h"
#include "models/ltx/video_vae/upscaler.h"
#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

struct Stage {
  ClipPhase phase;
  Schedule schedule;
  StageConditions conditions;
  Loras loras;
};

// The one that starts from pure noise. As in the reference, LTX-2.5's ancestral steps are not for a clip that follows a
// recording or a control video, and a recording that the picture follows is the same in all of the guidance's passes.
Stage opening_stage(const ClipJob& job, const Conditioning& given, const TransformerConfig& config) {
  Stage stage =
      job.takes_one_stage()
          ? Stage{ClipPhase::only_stage, {.name = "denoising"}, given.full_size, job.loras}
          : Stage{ClipPhase::first_stage, {.name = "the first stage of denoising"}, given.half_size, job.loras};
  const bool follows_sound = job.source.sound && !job.source.picture && !job.source.anew.audio;
  if (job.control) stage.loras.insert(stage.loras.end(), job.control->loras.begin(), job.control->loras.end());
  if (!job.guidance) {
    stage.schedule.sigmas = distilled_sigmas();
    if (config.ancestral && !follows_sound && !job.control) stage.schedule.rule = StepRule::ancestral;
    return stage;
  }
  stage.schedule.sigmas = guided_sigmas(job.guidance->steps);
  Guidance& guidance = stage.schedule.guidance.emplace(job.guidance->mix);
  if (follows_sound) {
    guidance.negative_text.audio = {};
    guidance.scales.audio = {};
  }
  return stage;
}

Stage refining_stage(const ClipJob& job, const Conditioning& given) {
  Stage stage = {.phase = ClipPhase::second_stage,
                 .schedule = {.name = "the second stage of denoising", .sigmas = refining_sigmas()},
                 .conditions = given.full_size,
                 .loras = job.loras};
  if (job.guidance) {
    stage.loras.insert(stage.loras.end(), job.guidance->distilled_lora.begin(), job.guidance->distilled_lora.end());
  }
  return stage;
}

Both<Tensor> run(const Transformer& transformer, const Stage& stage, const Both<Tensor>& latents, const ClipJob& job,
                 const ClipSink& sink) {
  const StepProgress progress = std::bind_front(sink.progress, stage.phase);
  progress(0, static_cast<int>(stage.schedule.sigmas.size()) - 1);
  const Transformer::WithLoras adapted(transformer, stage.loras, job.resident_lora_bytes);
  const Both<Track> tracks = sample_stage(transformer, make_tracks(latents, job, stage.conditions), job.text,
                                          stage.schedule, job.noise, progress);
  return {video_latent(tracks.video, grid_of(latents.video)), tracks.audio.latent};
}

// The source's, or else zeros at the opening stage's size.
Both<Tensor> initial_latents(const Transformer& transformer, const ClipJob& job, Both<Tensor> source) {
  const ClipShape& shape = job.shape;
  const TransformerConfig& c = transformer.config();
  if (!source.video) {
    const int divisor = job.takes_one_stage() ? 1 : 2;
    const LatentGrid grid = LatentGrid::of_clip(shape.frames, shape.height / divisor, shape.width / divisor);
    source.video = zeros({grid.frames, grid.height, grid.width, c.video.channels}, transformer.device());
  }
  if (!source.audio) {
    source.audio = zeros({audio_token_count(shape.frames, shape.fps), c.audio.channels}, transformer.device());
  }
  return source;
}

// The decoder takes its first latent frame for a single picture, so the middle one comes with the one before it.
Tensor middle_frame(const VideoDecoder& decoder, const Tensor& latent) {
  const std::int64_t middle = latent.size(0) / 2;
  Tensor last;
  decoder.decode(
      slice(latent, 0, std::max<std::int64_t>(0, middle - 1), middle + 1),
      [&](const Tensor& frames) { last = slice(frames, 0, frames.size(0) - 1, frames.size(0)); }, [](double) {});
  require_finite(last, "the video decoder");
  return last;
}

}  // namespace

Both<Tensor> sample_stages(const Parts& parts, const ClipJob& job, const Conditioning& given, const ClipSink& sink) {
  const auto transformer = parts.transformer();
  Both<Tensor> opened = run(*transformer, opening_stage(job, given, transformer->config()),
                            initial_latents(*transformer, job, given.source), job, sink);
  if (job.takes_one_stage()) return opened;

  sink.progress(ClipPhase::upscaling, 0, 1);
  if (sink.preview) sink.preview(middle_frame(*parts.decoder(), opened.video));
  const Tensor upscaled = (*parts.upscaler())(opened.video);
  require_finite(upscaled, "the latent upscaler");

  Both<Tensor> refined = run(*transformer, refining_stage(job, given), {upscaled, opened.audio}, job, sink);
  if (job.guidance) refined.audio = opened.audio;  // The reference keeps the sound that was guided.
  return refined;
}

}  // namespace kinevox::ltx
