#include "models/ltx/clip.h"

#include <variant>

#include "models/ltx/audio/decoder.h"
#include "models/ltx/audio/vocoder.h"
#include "models/ltx/video_vae/encoder.h"
#include "models/ltx/video_vae/tiled_decode.h"
#include "models/ltx/video_vae/upscaler.h"
#include "tensor/engine.h"

namespace kinevox::ltx {
namespace {

void encode_images(const Parts& parts, const std::vector<ClipImage>& images, const ClipSink& sink, DistilledJob& job) {
  const int total = static_cast<int>(images.size());
  sink.progress(ClipPhase::encoding_images, 0, total);
  const auto encoder = parts.encoder();
  for (int index = 0; index < total; ++index) {
    const ClipImage& image = images[index];
    const auto encode = [&](const Tensor& pixels) -> Keyframe {
      const Tensor latent = (*encoder)(to_device(pixels, parts.device));
      require_finite(latent, "the image encoder");
      return {.latent = latent, .frame = image.frame, .strength = image.strength};
    };
    job.first.keyframes.push_back(encode(image.half_size));
    job.second.keyframes.push_back(encode(image.full_size));
    sink.progress(ClipPhase::encoding_images, index + 1, total);
  }
}

Both<Tensor> make_latents(const Parts& parts, const ClipJob& clip, const ClipSink& sink) {
  require_finite(clip.text.video, "the text encoder");
  require_finite(clip.text.audio, "the text encoder");
  const auto upscale = [&](const Tensor& latent) {
    sink.progress(ClipPhase::upscaling, 0, 1);
    return (*parts.upscaler())(latent);
  };
  DistilledJob job = {.shape = clip.shape,
                      .text = clip.text,
                      .first = {.progress = std::bind_front(sink.progress, ClipPhase::first_stage)},
                      .second = {.progress = std::bind_front(sink.progress, ClipPhase::second_stage)},
                      .upscale = upscale,
                      .noise = clip.noise};
  if (!clip.images.empty()) encode_images(parts, clip.images, sink, job);
  return sample_distilled(*parts.transformer(), job);
}

// By now the picture has cost nearly all its time, so nothing that goes wrong with the sound may stop it.
std::variant<Tensor, Error> decode_sound(const Parts& parts, const Tensor& latent) {
  try {
    require_finite(latent, "the denoising of the sound");
    const Tensor mel = (*parts.audio_decoder())(latent);
    require_finite(mel, "the audio decoder");
    Tensor samples = (*parts.vocoder())(mel);
    require_finite(samples, "the vocoder");
    return samples;
  } catch (const std::exception& exception) {
    Error error = as_engine_error(exception);
    if (error.code() == ErrorCode::cancelled) throw;
    return error;
  }
}

void decode_frames(const Parts& parts, const Tensor& latent, const std::optional<Tiling>& tiling,
                   const ClipSink& sink) {
  const auto progress = [&](double share) { sink.progress(ClipPhase::decoding_frames, share, 1); };
  const auto checked = [&](const Tensor& frames) {
    require_finite(frames, "the video decoder");
    sink.frames(frames);
  };
  progress(0);
  const auto decoder = parts.decoder();
  if (tiling) {
    decode_tiled(*decoder, latent, *tiling, checked, progress);
  } else {
    decoder->decode(latent, checked, progress);
  }
}

}  // namespace

void make_clip(const Parts& parts, const ClipJob& job, const ClipSink& sink) {
  const Both<Tensor> latents = make_latents(parts, job, sink);

  sink.progress(ClipPhase::decoding_sound, 0, 1);
  if (const auto sound = decode_sound(parts, latents.audio); std::holds_alternative<Tensor>(sound)) {
    sink.sound(std::get<Tensor>(sound));
  } else {
    sink.sound_failed(std::get<Error>(sound));
  }

  decode_frames(parts, latents.video, job.tiling, sink);
}

}  // namespace kinevox::ltx
