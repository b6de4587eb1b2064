#include "models/ltx/conditioning.h"

#include <algorithm>
#include <cassert>

#include "models/finite.h"
#include "models/ltx/audio/encoder.h"
#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

void encode_images(const VideoEncoder& encoder, const ClipJob& job, const ClipSink& sink, Conditioning& given) {
  const int total = static_cast<int>(job.images.size());
  for (int index = 0; index < total; ++index) {
    const ClipImage& image = job.images[index];
    const auto encode = [&](const Tensor& pixels) -> Keyframe {
      const Tensor latent = encoder(pixels);
      require_finite(latent, "the image encoder");
      return {.latent = latent, .frame = image.frame, .strength = image.strength};
    };
    if (!job.takes_one_stage()) given.half_size.keyframes.push_back(encode(image.half_size));
    given.full_size.keyframes.push_back(encode(image.full_size));
    sink.progress(ClipPhase::encoding_images, index + 1, total);
  }
}

Tensor encode_frames(const VideoEncoder& encoder, int frames, const FrameSource& source, const ClipSink& sink) {
  Tensor latent = encoder(frames, [&](int first, int count) {
    sink.progress(ClipPhase::encoding_source, static_cast<double>(first) / frames, 1);
    return source(first, count);
  });
  require_finite(latent, "the video encoder");
  return latent;
}

// At a lower rate it takes frame 0, which has a latent frame to itself, and then every `step`th from frame 1 on.
Reference encode_control(const VideoEncoder& encoder, const ClipControl& control, int clip_frames,
                         const ClipSink& sink) {
  const int step = control.scale.time;
  const int later = (std::min(control.frames, clip_frames) - 1 + step - 1) / step;
  const auto thinned = [&](int first, int count) {
    std::vector<Tensor> frames;
    for (int i = first; i < first + count; ++i) frames.push_back(control.picture(i == 0 ? 0 : 1 + (i - 1) * step, 1));
    return concat(frames, 0);
  };
  return {.latent = encode_frames(encoder, 1 + later - later % kCellFrames, thinned, sink),
          .scale = control.scale,
          .strength = control.strength};
}

// Along the first axis, with zeros around it.
Tensor place(const Tensor& latent, std::int64_t first, std::int64_t length) {
  return pad(cast(latent, DType::f32), 0, first, length - first - latent.size(0));
}

Tensor encode_sound(const AudioEncoder& encoder, const ClipSource& source, const ClipShape& clip) {
  const Tensor latent = encoder(source.sound);
  require_finite(latent, "the audio encoder");
  const int own = audio_token_count(source.frames, clip.fps);
  return place(slice(latent, 0, 0, std::min<std::int64_t>(own, latent.size(0))),
               audio_token_count(source.first + source.frames, clip.fps) - own,
               audio_token_count(clip.frames, clip.fps));
}

}  // namespace

Conditioning encode_conditioning(const Parts& parts, const ClipJob& job, const ClipSink& sink) {
  const ClipSource& source = job.source;
  assert(source.first % kCellFrames == 0 && source.first + source.frames <= job.shape.frames);
  assert(!source.picture || !job.control);
  Conditioning given;
  if (!job.images.empty()) {
    sink.progress(ClipPhase::encoding_images, 0, static_cast<int>(job.images.size()));
  } else if (source.picture || source.sound || job.control) {
    sink.progress(ClipPhase::encoding_source, 0, 1);
  }
  if (!job.images.empty() || source.picture || job.control) {
    const auto encoder = parts.encoder();
    encode_images(*encoder, job, sink, given);
    if (source.picture) {
      given.source.video = place(encode_frames(*encoder, source.frames, source.picture, sink),
                                 source.first / kCellFrames, job.shape.frames / kCellFrames + 1);
    }
    StageConditions& opening = job.takes_one_stage() ? given.full_size : given.half_size;
    if (job.control) opening.reference = encode_control(*encoder, *job.control, job.shape.frames, sink);
  }
  if (source.sound) given.source.audio = encode_sound(*parts.audio_encoder(), source, job.shape);
  if (source.picture || source.sound || job.control) sink.progress(ClipPhase::encoding_source, 1, 1);
  return given;
}

Both<Track> make_tracks(const Both<Tensor>& latents, const ClipJob& job, const StageConditions& conditions) {
  const ClipSource& source = job.source;
  const double fps = job.shape.fps;
  Both<Track> tracks = {video_track(latents.video, fps), audio_track(latents.audio)};
  if (source.picture && source.anew.video) {
    tracks.video.mask = video_mask(grid_of(latents.video), fps, *source.anew.video);
  } else if (source.picture) {
    freeze(tracks.video);
  }
  if (source.sound && source.anew.audio) {
    tracks.audio.mask = audio_mask(static_cast<int>(latents.audio.size(0)), *source.anew.audio);
  } else if (source.sound) {
    freeze(tracks.audio);
  }
  for (const Keyframe& keyframe : conditions.keyframes) add_keyframe(tracks.video, keyframe, fps);
  if (conditions.reference) add_reference(tracks.video, *conditions.reference, fps);
  return tracks;
}

}  // namespace kinevox::ltx
