#include "models/ltx/transformer/block.h"

#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

// Where each group of vectors begins in StreamTimesteps::own, and the gate's place in a group.
constexpr int kSelf = 0, kFeedForward = 3, kText = 6, kGate = 2;

// Likewise in StreamTimesteps::cross. In a block's table, the gate follows.
constexpr int kIntoVideo = 0, kIntoAudio = 2, kCrossGate = 4;

Tensor table(const Weights& w, const std::string& name, int vectors, int width) {
  return reshape(w.with(DType::f32).tensor(name, {vectors, width}), {1, -1});
}

}  // namespace

TransformerBlock::Stream::Stream(const Weights& w, const std::string& name, const StreamConfig& stream,
                                 const TransformerConfig& c)
    : prefix(name == "audio" ? "audio_" : ""),
      width(stream.width),
      eps(c.eps),
      self_attention(w / (prefix + "attn1"), {width, width, width, c.heads, eps}),
      text_attention(w / (prefix + "attn2"), {width, width, width, c.heads, eps}),
      mlp(w / (prefix + "ff"), width, stream.feed_forward_bias),
      own_table(table(w, prefix + "scale_shift_table", 9, width)),
      text_table(table(w, prefix + "prompt_scale_shift_table", 2, width)),
      cross_table(table(w, "scale_shift_table_a2v_ca_" + name, 5, width)) {}

Tensor TransformerBlock::Stream::vector(const Tensor& vectors, int index) const {
  return slice(vectors, 1, index * width, (index + 1) * width);
}

Modulation TransformerBlock::Stream::shift_and_scale(const Tensor& vectors, int first, const Tensor& levels) const {
  return {.scale = vector(vectors, first + 1), .shift = vector(vectors, first), .levels = levels};
}

StreamTimesteps TransformerBlock::Stream::adapt(const StreamTimesteps& shared) const {
  return {.own = shared.own + own_table,
          .text = shared.text + text_table,
          .cross = shared.cross + slice(cross_table, 1, 0, kCrossGate * width),
          .cross_gate = shared.cross_gate + vector(cross_table, kCrossGate)};
}

void TransformerBlock::Stream::attend(Tensor& x, const StreamContext& context, const StreamTimesteps& t,
                                      bool omit_self) const {
  const Tensor& levels = context.levels.rows;
  // One name is reused, so that each large tensor is freed once it has been read.
  Linear::Input y = modulate_for(self_attention, x, shift_and_scale(t.own, kSelf, levels), Norm::rms, eps);
  y = omit_self ? self_attention.pass_values(y) : self_attention(y, y, context.rotation, context.rotation);
  x = add_gated(x, std::get<Tensor>(y), vector(t.own, kSelf + kGate), levels);

  y = modulate_for(text_attention, x, shift_and_scale(t.own, kText, levels), Norm::rms, eps);
  y = text_attention(y, modulate_for(text_attention, context.text, shift_and_scale(t.text, 0, {}), Norm::none, eps));
  x = add_gated(x, std::get<Tensor>(y), vector(t.own, kText + kGate), levels);
}

// Here alone the scale comes before the shift.
Linear::Input TransformerBlock::Stream::cross_input(const GatedAttention& reader, const Tensor& x, int direction,
                                                    const StreamContext& context, const StreamTimesteps& t) const {
  const Modulation modulation = {
      .scale = vector(t.cross, direction), .shift = vector(t.cross, direction + 1), .levels = context.levels.rows};
  return modulate_for(reader, x, modulation, Norm::rms, eps);
}

void TransformerBlock::Stream::feed_forward(Tensor& x, const StreamContext& context, const StreamTimesteps& t) const {
  const Tensor& levels = context.levels.rows;
  const Tensor y = mlp(modulate_for(mlp, x, shift_and_scale(t.own, kFeedForward, levels), Norm::rms, eps));
  x = add_gated(x, y, vector(t.own, kFeedForward + kGate), levels);
}

TransformerBlock::TransformerBlock(const Weights& w, const TransformerConfig& c)
    : video_(w, "video", c.video, c),
      audio_(w, "audio", c.audio, c),
      audio_to_video_(w / "audio_to_video_attn", {c.video.width, c.audio.width, c.audio.width, c.heads, c.eps}),
      video_to_audio_(w / "video_to_audio_attn", {c.audio.width, c.video.width, c.audio.width, c.heads, c.eps}) {}

void TransformerBlock::operator()(Both<Tensor>& x, const Both<StreamContext>& context,
                                  const Both<StreamTimesteps>& timesteps, const Omissions& omit) const {
  const Both<StreamTimesteps> t = {video_.adapt(timesteps.video), audio_.adapt(timesteps.audio)};
  video_.attend(x.video, context.video, t.video, omit.self_attention.video);
  audio_.attend(x.audio, context.audio, t.audio, omit.self_attention.audio);

  if (!omit.between_streams) {  // Both directions read the streams as they are before either.
    const auto reader = [&](int direction) -> auto& {
      return direction == kIntoVideo ? audio_to_video_ : video_to_audio_;
    };
    const auto video = [&](int into) {
      return video_.cross_input(reader(into), x.video, into, context.video, t.video);
    };
    const auto audio = [&](int into) {
      return audio_.cross_input(reader(into), x.audio, into, context.audio, t.audio);
    };
    const Rotation& video_time = context.video.cross_rotation;
    const Rotation& audio_time = context.audio.cross_rotation;
    const Tensor seen = video_to_audio_(audio(kIntoAudio), video(kIntoAudio), audio_time, video_time);
    const Tensor heard = audio_to_video_(video(kIntoVideo), audio(kIntoVideo), video_time, audio_time);
    x.video = add_gated(x.video, heard, t.video.cross_gate, {});
    x.audio = add_gated(x.audio, seen, t.audio.cross_gate, {});
  }

  video_.feed_forward(x.video, context.video, t.video);
  audio_.feed_forward(x.audio, context.audio, t.audio);
}

}  // namespace kinevox::ltx
