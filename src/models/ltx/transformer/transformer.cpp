#include "models/ltx/transformer/transformer.h"

#include <algorithm>
#include <vector>

#include "models/ltx/transformer/rope.h"
#include "tensor/ops.h"

namespace kinevox::ltx {

Transformer::Stream::Stream(const Weights& w, const std::string& name, const StreamConfig& c)
    : prefix(name == "audio" ? "audio_" : ""),
      in(w / (prefix + "patchify_proj"), {.in = c.channels, .out = c.width, .bias = true}),
      out(w / (prefix + "proj_out"), {.in = c.width, .out = c.channels, .bias = true}),
      own(w / (prefix + "adaln_single"), c.width, 9),
      text(w / (prefix + "prompt_adaln_single"), c.width, 2),
      cross(w / ("av_ca_" + name + "_scale_shift_adaln_single"), c.width, 4),
      cross_gate(w / (name == "audio" ? "av_ca_v2a_gate_adaln_single" : "av_ca_a2v_gate_adaln_single"), c.width, 1),
      out_table(w.with(DType::f32).tensor(prefix + "scale_shift_table", {2, c.width})) {}

Transformer::Transformer(const Weights& checkpoint, const Residency& residency, const LoadProgress& progress)
    : config_(read_transformer_config(checkpoint)),
      device_(checkpoint.device()),
      dtype_(checkpoint.dtype()),
      video_(checkpoint / kTransformerPrefix, "video", config_.video),
      audio_(checkpoint / kTransformerPrefix, "audio", config_.audio),
      keyframe_embedding_(
          config_.keyframe_embedding
              ? (checkpoint / kTransformerPrefix).tensor("keyframes_abs_pos_embedding", {1, config_.video.width})
              : Tensor()),
      blocks_(
          checkpoint / kTransformerPrefix / "transformer_blocks", config_.layers, residency,
          [config = config_](const Weights& w, int /*index*/) { return TransformerBlock(w, config); }, progress) {}

StreamContext Transformer::prepare(const StreamConfig& stream, const Track& track, const Tensor& text) const {
  const auto rotation = [&](const std::vector<int>& extents, int width) {
    const RopeSpec spec = {.extents = extents, .theta = config_.rope_theta, .width = width, .heads = config_.heads};
    return make_rotation(track.positions, spec, dtype_, device_);
  };
  const int seconds = std::max(config_.video.extents[0], config_.audio.extents[0]);
  return {.text = cast(to_device(text, device_), dtype_),
          .levels = find_levels(track.mask, device_),
          .rotation = rotation(stream.extents, stream.width),
          .cross_rotation = rotation({seconds}, config_.audio.width),
          .first_frame_tokens = track.first_frame_tokens};
}

Both<StreamContext> Transformer::prepare(const Both<Track>& tracks, const Both<Tensor>& text) const {
  return {prepare(config_.video, tracks.video, text.video), prepare(config_.audio, tracks.audio, text.audio)};
}

Transformer::StreamStep Transformer::embed_timesteps(const Stream& stream, const MaskLevels& levels, float sigma,
                                                     float other_sigma) const {
  std::vector<float> timesteps = levels.values;
  for (float& mask : timesteps) mask = mask * sigma * config_.timestep_scale;
  const Tensor by_level = sinusoids(timesteps, dtype_, device_);
  const Tensor embedded = stream.own.embed(by_level);
  const auto out = [&](int row) { return cast(embedded, DType::f32) + slice(stream.out_table, 0, row, row + 1); };
  return {.timesteps = {.own = stream.own.project(embedded),
                        .text = stream.text(sinusoids({sigma * config_.timestep_scale}, dtype_, device_)),
                        .cross = stream.cross(by_level),
                        .cross_gate =
                            stream.cross_gate(sinusoids({other_sigma * config_.gate_timestep_scale}, dtype_, device_))},
          .out = {.scale = out(1), .shift = out(0), .levels = levels.rows}};
}

Both<Tensor> Transformer::operator()(const Both<Tensor>& latents, const Both<float>& sigmas,
                                     const Both<StreamContext>& context,
                                     const std::function<void(int done)>& on_block) const {
  const StreamStep video = embed_timesteps(video_, context.video.levels, sigmas.video, sigmas.audio);
  const StreamStep audio = embed_timesteps(audio_, context.audio.levels, sigmas.audio, sigmas.video);
  const Both<StreamTimesteps> timesteps = {video.timesteps, audio.timesteps};

  Both<Tensor> x = {video_.in(cast(latents.video, dtype_)), audio_.in(cast(latents.audio, dtype_))};
  if (keyframe_embedding_) {
    const int marked = context.video.first_frame_tokens;
    x.video =
        concat({slice(x.video, 0, 0, marked) + keyframe_embedding_, slice(x.video, 0, marked, x.video.size(0))}, 0);
  }

  blocks_.for_each([&](const TransformerBlock& block, int index) {
    block(x, context, timesteps);
    if (on_block) on_block(index + 1);
  });

  return {cast(video_.out(modulate(x.video, video.out, Norm::layer, config_.eps)), DType::f32),
          cast(audio_.out(modulate(x.audio, audio.out, Norm::layer, config_.eps)), DType::f32)};
}

}  // namespace kinevox::ltx
