// LTX-2's audio-video transformer. From noisy latents of picture and sound it predicts the velocity of each: the noise
// minus the clean latent.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/ltx/transformer/block.h"
#include "models/ltx/transformer/track.h"
#include "weights/block_stack.h"
#include "weights/lora_stack.h"

namespace kinevox::ltx {

using Loras = std::vector<WeightedLora>;

// A further pass over the same latents, for guidance.
struct Variant {
  Both<Tensor> text;  // Embeddings in the place of the prompt's, where present.
  Omissions omit;
  std::optional<int> block;  // The only one in which the pass differs. Up to there, it shares the plain pass's work.
};

class Transformer {
 public:
  // `checkpoint` is the root of the file, and gives the device and the type to compute in.
  explicit Transformer(const Weights& checkpoint, const Residency& residency = {}, const LoadProgress& progress = {});

  // While this lives, the transformer computes with these LoRAs. Afterwards it is the plain one again, bit for bit.
  class WithLoras {
   public:
    WithLoras(const Transformer& transformer, const Loras& loras, std::int64_t resident_bytes);

   private:
    struct Clear {
      void operator()(LoraStack* stack) const { stack->set({}); }
    };
    std::unique_ptr<LoraStack, Clear> stack_;
  };

  const TransformerConfig& config() const { return config_; }
  Device device() const { return device_; }
  TransferRate streaming_rate() const { return blocks_.streaming_rate(); }

  // All that depends on the tracks' masks and positions and on the prompt's embeddings [tokens, width].
  Both<StreamContext> prepare(const Both<Track>& tracks, const Both<Tensor>& text) const;

  // Float32 [tokens, channels] in and out: the plain pass's velocities, then each variant's. All go through a block
  // before any goes on, so a streamed block is fetched once. `on_block` may throw, to cancel.
  std::vector<Both<Tensor>> operator()(const Both<Tensor>& latents, const Both<float>& sigmas,
                                       const Both<StreamContext>& context, const std::vector<Variant>& variants = {},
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

  Tensor to_input(const Tensor& x) const;
  Both<Tensor> embed_latents(const Both<Tensor>& latents, int first_frame_tokens) const;
  StreamContext prepare(const StreamConfig& stream, const Track& track, const Tensor& text) const;
  StreamStep embed_timesteps(const Stream& stream, const MaskLevels& levels, float sigma, float other_sigma) const;

  TransformerConfig config_;
  Device device_;
  DType dtype_;
  std::shared_ptr<LoraStack> loras_;  // Every linear layer follows it.
  Stream video_, audio_;
  Tensor keyframe_embedding_;  // [1, width], or absent.
  BlockStack<TransformerBlock> blocks_;
};

}  // namespace kinevox::ltx
