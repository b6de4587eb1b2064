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
      loras_(std::make_shared<LoraStack>(device_, dtype_)),
      video_(checkpoint.with(loras_) / kTransformerPrefix, "video", config_.video),
      audio_(checkpoint.with(loras_) / kTransformerPrefix, "audio", config_.audio),
      keyframe_embedding_(
          config_.keyframe_embedding
              ? (checkpoint / kTransformerPrefix).tensor("keyframes_abs_pos_embedding", {1, config_.video.width})
              : Tensor()),
      blocks_(
          checkpoint.with(loras_) / kTransformerPrefix / "transformer_blocks", config_.layers, residency,
          [config = config_](const Weights& w, int /*index*/) { return TransformerBlock(w, config); }, progress) {}

Transformer::WithLoras::WithLoras(const Transformer& transformer, const Loras& loras, std::int64_t resident_bytes)
    : stack_(transformer.loras_.get()) {
  stack_->set(loras, resident_bytes);
}

Tensor Transformer::to_input(const Tensor& x) const { return cast(to_device(x, device_), dtype_); }

StreamContext Transformer::prepare(const StreamConfig& stream, const Track& track, const Tensor& text) const {
  const auto rotation = [&](const std::vector<int>& extents, int width) {
    const RopeSpec spec = {.extents = extents, .theta = config_.rope_theta, .width = width, .heads = config_.heads};
    return make_rotation(track.positions, spec, dtype_, device_);
  };
  const int seconds = std::max(config_.video.extents[0], config_.audio.extents[0]);
  return {.text = to_input(text),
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

Both<Tensor> Transformer::embed_latents(const Both<Tensor>& latents, int first_frame_tokens) const {
  Both<Tensor> x = {video_.in(to_input(latents.video)), audio_.in(to_input(latents.audio))};
  if (keyframe_embedding_) {
    x.video = concat({slice(x.video, 0, 0, first_frame_tokens) + keyframe_embedding_,
                      slice(x.video, 0, first_frame_tokens, x.video.size(0))},
                     0);
  }
  return x;
}

std::vector<Both<Tensor>> Transformer::operator()(const Both<Tensor>& latents, const Both<float>& sigmas,
                                                  const Both<StreamContext>& context,
                                                  const std::vector<Variant>& variants,
                                                  const std::function<void(int done)>& on_block) const {
  const StreamStep video = embed_timesteps(video_, context.video.levels, sigmas.video, sigmas.audio);
  const StreamStep audio = embed_timesteps(audio_, context.audio.levels, sigmas.audio, sigmas.video);
  const Both<StreamTimesteps> timesteps = {video.timesteps, audio.timesteps};

  std::vector<Both<StreamContext>> varied(variants.size(), context);
  for (std::size_t i = 0; i < variants.size(); ++i) {
    if (variants[i].text.video) varied[i].video.text = to_input(variants[i].text.video);
    if (variants[i].text.audio) varied[i].audio.text = to_input(variants[i].text.audio);
  }

  std::vector<Both<Tensor>> passes(1 + variants.size());
  passes[0] = embed_latents(latents, context.video.first_frame_tokens);
  blocks_.for_each([&](const TransformerBlock& block, int index) {
    for (std::size_t i = 0; i < variants.size(); ++i) {
      const int first = variants[i].block.value_or(0);
      if (index == first) passes[1 + i] = passes[0];
      if (index == variants[i].block.value_or(index)) {
        block(passes[1 + i], varied[i], timesteps, variants[i].omit);
      } else if (index > first) {
        block(passes[1 + i], context, timesteps);
      }
    }
    block(passes[0], context, timesteps);
    if (on_block) on_block(index + 1);
  });

  for (Both<Tensor>& x : passes) {
    x = {cast(video_.out(modulate(x.video, video.out, Norm::layer, config_.eps)), DType::f32),
         cast(audio_.out(modulate(x.audio, audio.out, Norm::layer, config_.eps)), DType::f32)};
  }
  return passes;
}

}  // namespace kinevox::ltx
