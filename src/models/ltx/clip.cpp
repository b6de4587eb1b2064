#include "models/ltx/clip.h"

#include <variant>

#include "models/finite.h"
#include "models/ltx/audio/decoder.h"
#include "models/ltx/audio/vocoder.h"
#include "models/ltx/stages.h"
#include "models/ltx/video_vae/tiled_decode.h"
#include "tensor/engine.h"

namespace kinevox::ltx {
namespace {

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
  require_finite(job.text.video, "the text encoder");
  require_finite(job.text.audio, "the text encoder");
  const Both<Tensor> latents = sample_stages(parts, job, encode_conditioning(parts, job, sink), sink);

  if (sink.sound) {
    sink.progress(ClipPhase::decoding_sound, 0, 1);
    if (const auto sound = decode_sound(parts, latents.audio); std::holds_alternative<Tensor>(sound)) {
      sink.sound(std::get<Tensor>(sound));
    } else {
      sink.sound_failed(std::get<Error>(sound));
    }
  }
  if (sink.frames) decode_frames(parts, latents.video, job.tiling, sink);
}

}  // namespace kinevox::ltx
