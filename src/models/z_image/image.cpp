#include "models/z_image/image.h"

#include <map>

#include "base/random.h"
#include "models/finite.h"
#include "models/z_image/autoencoder.h"
#include "models/z_image/prompt_encoder.h"
#include "models/z_image/sampler.h"
#include "tensor/memory.h"

namespace kinevox::z_image {
namespace {

using Progress = std::function<void(const VideoProgress&)>;

// Tells how far the job is, by what each of the phases that it needs is expected to cost.
class Meter {
 public:
  // The costs are in steps of a megapixel on a GPU, where reading the weights takes longer than using them.
  Meter(const ImageJob& job, const WarmParts& warm, Progress progress) : progress_(std::move(progress)) {
    const double megapixels = 1e-6 * job.size.width * job.size.height;
    if (warm.ids != job.ids) costs_[VideoPhase::encoding_prompt] = warm.prompt_encoder ? 0.5 : 6;
    if (job.picture) costs_[VideoPhase::encoding_images] = 0.5 * megapixels;
    if (!warm.transformer) costs_[VideoPhase::loading] = 10;
    costs_[VideoPhase::denoising] = (job.steps - job.skipped_steps) * megapixels;
    costs_[VideoPhase::writing] = megapixels;
    for (const auto& [phase, cost] : costs_) whole_ += cost;
  }

  // Starts a phase, which ends with the last of `ticks` and is reported as so far out of `total`.
  Tick start(VideoPhase phase, int ticks, int total) const {
    double before = 0;
    for (const auto& [other, cost] : costs_) before += other < phase ? cost : 0;
    Tick tick = [=, this, count = std::make_shared<int>(0)] {
      const double share = 1.0 * (*count)++ / ticks;
      progress_({.phase = phase,
                 .done = share * total,
                 .total = total,
                 .fraction = (before + share * costs_.at(phase)) / whole_});
    };
    tick();
    return tick;
  }

 private:
  Progress progress_;
  std::map<VideoPhase, double> costs_;
  double whole_ = 0;
};

// Each use of noise has a stream of its own, so a seed starts from the same noise with a picture and without.
Tensor noise_for(const Checkpoint& checkpoint, const ImageJob& job, int stream) {
  const Shape shape = {job.size.height / kCellPixels, job.size.width / kCellPixels,
                       checkpoint.transformer.config.channels};
  return from_floats(Random(job.seed).fork(stream).normal(shape[0] * shape[1] * shape[2]), shape,
                     checkpoint.transformer.weights.device());
}

void encode_prompt(const Checkpoint& checkpoint, const ImageJob& job, WarmParts& warm, const Meter& meter) {
  const bool keeps = job.plan.kept_encoder_bytes > 0;
  const bool loads = keeps && !warm.prompt_encoder;
  const int layers = PromptEncoder::ticks(checkpoint) * (loads ? 2 : 1);
  const Tick tick = meter.start(VideoPhase::encoding_prompt, layers, layers);
  if (loads) warm.prompt_encoder = std::make_shared<PromptEncoder>(checkpoint, Residency(), tick);
  const Tensor caption = keeps ? (*warm.prompt_encoder)(job.ids, tick)
                               : PromptEncoder(checkpoint, {.resident = 0, .pinned = false}, [] {})(job.ids, tick);
  warm.caption = to_device(caption, kHost);
  warm.ids = job.ids;
}

Tensor first_latent(const Checkpoint& checkpoint, const ImageJob& job, float sigma, const Meter& meter) {
  Tensor noise = noise_for(checkpoint, job, 0);
  if (!job.picture) return noise;
  const Tick tick = meter.start(VideoPhase::encoding_images, ImageEncoder::ticks(checkpoint.autoencoder.config), 1);
  const Tensor clean = ImageEncoder(checkpoint.autoencoder)(job.picture, noise_for(checkpoint, job, 1), tick);
  require_finite(clean, "the image encoder");
  return noise * sigma + clean * (1 - sigma);
}

Tensor last_latent(const Checkpoint& checkpoint, const ImageJob& job, WarmParts& warm, const Meter& meter) {
  const std::vector<float> schedule = sigmas_for(job.steps, checkpoint.schedule_shift);
  const std::span<const float> sigmas = std::span(schedule).subspan(job.skipped_steps);
  const Tensor latent = first_latent(checkpoint, job, sigmas.front(), meter);

  const VideoPlan& plan = job.plan.memory;
  const int blocks = Transformer::ticks(checkpoint.transformer.config);
  std::shared_ptr<const Transformer> transformer = warm.transformer;
  if (!transformer) {
    release_memory(plan.device);
    transformer = std::make_shared<Transformer>(checkpoint.transformer,
                                                Residency{.resident = plan.resident_blocks, .pinned = plan.pinned},
                                                meter.start(VideoPhase::loading, blocks, blocks));
  }
  if (plan.kept_bytes > 0) warm.transformer = transformer;
  const int steps = job.steps - job.skipped_steps;
  return denoise(*transformer, latent, warm.caption, sigmas, meter.start(VideoPhase::denoising, steps * blocks, steps));
}

}  // namespace

Tensor make_image(const Checkpoint& checkpoint, const ImageJob& job, WarmParts& warm, const Progress& progress) {
  if (job.plan.memory.kept_bytes == 0) warm.transformer.reset();
  if (job.plan.kept_encoder_bytes == 0) warm.prompt_encoder.reset();
  const Meter meter(job, warm, progress);
  if (warm.ids != job.ids) encode_prompt(checkpoint, job, warm, meter);
  const Tensor latent = last_latent(checkpoint, job, warm, meter);
  release_memory(job.plan.memory.device);

  // The last tick is left for whoever writes the file.
  const Tick tick = meter.start(VideoPhase::writing, ImageDecoder::ticks(checkpoint.autoencoder.config) + 1, 1);
  Tensor picture = ImageDecoder(checkpoint.autoencoder)(latent, tick);
  require_finite(picture, "the image decoder");
  return picture;
}

}  // namespace kinevox::z_image
