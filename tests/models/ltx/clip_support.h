// What the tests of whole clips share with tests/reference/ltx_pipeline_common.py.
#pragma once

#include <string>
#include <vector>

#include "models/ltx/clip.h"
#include "models/ltx/sampling_support.h"

namespace kinevox::ltx {

inline PartFiles open_model(const std::string& version, Device device, DType dtype = DType::f32) {
  const std::filesystem::path folder = test_model("ltx-" + version);
  const auto open = [&](const char* file) { return Weights(open_safetensors(folder / file), device).with(dtype); };
  const Weights transformer = Weights(open_safetensors(transformer_file("ltx-" + version)), device).with(dtype);
  if (version == "2.3") {
    return {transformer, transformer, open("ltx-2.3-spatial-upscaler-x2-1.1.safetensors"), transformer};
  }
  return {transformer, open("vae/ltx-2.5-video-vae-conv-bf16.safetensors"),
          open("latent_upscale_models/ltx-2.5-latent-spatial-upscaler-x2-bf16-1.0.safetensors"),
          open("vae/ltx-2.5-audio-vae-bf16.safetensors")};
}

// The pool's values at every `stride`th place, halved.
inline ClipImage pooled_image(const Tensor& pool, const ClipShape& shape, std::size_t stride, int frame,
                              float strength) {
  const std::vector<float> values = to_floats(pool);
  const auto pixels = [&](int height, int width) {
    std::vector<float> picked(height * width * 3);
    for (std::size_t i = 0; i < picked.size(); ++i) picked[i] = values[i * stride % values.size()] / 2;
    return from_floats(picked, {1, height, width, 3}, kHost);
  };
  return {pixels(shape.height / 2, shape.width / 2), pixels(shape.height, shape.width), frame, strength};
}

// From 0 to 1, as upstream gives them.
inline Tensor colours_of(const Tensor& frames) { return minimum(maximum((frames + 1) * 0.5F, 0), 1); }

inline Tensor every(std::size_t stride, const Tensor& x) {
  const std::vector<float> values = to_floats(x);
  std::vector<float> picked;
  for (std::size_t i = 0; i < values.size(); i += stride) picked.push_back(values[i]);
  return from_floats(picked, {std::ssize(picked)}, kHost);
}

struct Clip {
  Tensor frames, sound;
  std::string sound_failure;
  std::vector<ClipPhase> phases;
};

inline Clip make(const Parts& parts, const ClipJob& job) {
  Clip clip;
  std::vector<Tensor> frames;
  make_clip(parts, job,
            {.progress =
                 [&](ClipPhase phase, double /*done*/, int /*total*/) {
                   if (clip.phases.empty() || clip.phases.back() != phase) clip.phases.push_back(phase);
                 },
             .sound = [&](const Tensor& samples) { clip.sound = samples; },
             .sound_failed = [&](const Error& error) { clip.sound_failure = error.details().cause; },
             .frames = [&](const Tensor& more) { frames.push_back(more); }});
  clip.frames = concat(frames, 0);
  return clip;
}

}  // namespace kinevox::ltx
