// One block of the transformer. Each stream attends to itself, to the prompt and to the other stream, and then feeds
// forward. The timestep shifts and scales what goes into each of the four, and gates what comes out.
#pragma once

#include <string>

#include "models/ltx/transformer/both.h"
#include "models/ltx/transformer/config.h"
#include "models/ltx/transformer/layers.h"
#include "models/ltx/transformer/timesteps.h"

namespace kinevox::ltx {

// What holds for a stream through all the steps of a stage.
struct StreamContext {
  Tensor text;  // [tokens, width]
  MaskLevels levels;
  Rotation rotation;        // Within the stream.
  Rotation cross_rotation;  // Between the streams, by time alone.
  int first_frame_tokens = 0;
};

// What the timesteps of one step give all blocks: float32 vectors of the stream's width, side by side.
struct StreamTimesteps {
  Tensor own;    // [levels, 9]: shift, scale and gate for self-attention, the feed-forward and the prompt's queries.
  Tensor text;   // [1, 2]: shift and scale for the prompt.
  Tensor cross;  // [levels, 4]: scale and shift for the sound's effect on the picture, then for the reverse.
  Tensor cross_gate;  // [1, 1]: for what the other stream adds. It follows the other's sigma.
};

// What a block leaves out, for guidance.
struct Omissions {
  Both<bool> self_attention{};   // Each token then gets its own value.
  bool between_streams = false;  // Attention in both directions.
};

class TransformerBlock {
 public:
  TransformerBlock(const Weights& w, const TransformerConfig& c);

  // Replaces the tokens [tokens, width] of both streams, so that the old ones can be freed on the way.
  void operator()(Both<Tensor>& x, const Both<StreamContext>& context, const Both<StreamTimesteps>& timesteps,
                  const Omissions& omit = {}) const;

 private:
  struct Stream {
    Stream(const Weights& w, const std::string& name, const StreamConfig& stream, const TransformerConfig& c);

    // The timesteps' vectors plus this block's tables.
    StreamTimesteps adapt(const StreamTimesteps& shared) const;

    void attend(Tensor& x, const StreamContext& context, const StreamTimesteps& t, bool omit_self) const;
    Linear::Input cross_input(const GatedAttention& reader, const Tensor& x, int direction,
                              const StreamContext& context, const StreamTimesteps& t) const;
    void feed_forward(Tensor& x, const StreamContext& context, const StreamTimesteps& t) const;

    Tensor vector(const Tensor& vectors, int index) const;
    Modulation shift_and_scale(const Tensor& vectors, int first, const Tensor& levels) const;

    std::string prefix;
    int width;
    float eps;
    GatedAttention self_attention, text_attention;
    GeluFeedForward mlp;
    Tensor own_table, text_table, cross_table;  // Each is one row, as in StreamTimesteps. The last ends with the gate.
  };

  Stream video_, audio_;
  GatedAttention audio_to_video_, video_to_audio_;
};

}  // namespace kinevox::ltx
