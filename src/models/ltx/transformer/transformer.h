// LTX-2's audio-video transformer. From noisy latents of picture and sound it predicts the velocity of each: the noise
// minus the clean latent.
#pragma once

#include <functional>
#include <string>

#include "models/ltx/transformer/block.h"
#include "models/ltx/transformer/track.h"
#include "weights/block_stack.h"

namespace kinevox::ltx {

class Transformer {
 public:
  // `checkpoint` is the root of the file, and gives the device and the type to compute in.
  explicit Transformer(const Weights& checkpoint, const Residency& residency = {}, const LoadProgress& progress = {});

  const TransformerConfig& config() const { return config_; }
  Device device() const { return device_; }
  TransferRate streaming_rate() const { return blocks_.streaming_rate(); }

  // All that depends on the tracks' masks and positions and on the prompt's embeddings [tokens, width].
  Both<StreamContext> prepare(const Both<Track>& tracks, const Both<Tensor>& text) const;

  // Float32 [tokens, channels] in and out. `on_block` may throw, to cancel.
  Both<Tensor> operator()(const Both<Tensor>& latents, const Both<float>& sigmas, const Both<StreamContext>& context,
                          const std::function<void(int done)>& on_block = {}) const;

 private:
  // What a stream has outside the blocks.
  struct Stream {
    Stream(const Weights& w, const std::string& name, const StreamConfig& c);

    std::string prefix;
    Linear in, out;
    TimestepEmbedding own, text, cross, cross_gate;
    Tensor out_table;  // Float32 [2, width]: the shift and the scale after the last norm.
  };

  struct StreamStep {
    StreamTimesteps timesteps;
    Modulation out;
  };

  StreamContext prepare(const StreamConfig& stream, const Track& track, const Tensor& text) const;
  StreamStep embed_timesteps(const Stream& stream, const MaskLevels& levels, float sigma, float other_sigma) const;

  TransformerConfig config_;
  Device device_;
  DType dtype_;
  Stream video_, audio_;
  Tensor keyframe_embedding_;  // [1, width], or absent.
  BlockStack<TransformerBlock> blocks_;
};

}  // namespace kinevox::ltx
