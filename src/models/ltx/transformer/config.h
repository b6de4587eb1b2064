#pragma once

#include <vector>

#include "request/video_quantization.h"
#include "weights/weights.h"

namespace kinevox::ltx {

// The transformer has a stream of tokens for the picture and one for the sound.
struct StreamConfig {
  int channels = 0;  // Of a latent token.
  int width = 0;     // The prompt's embeddings have it too.
  bool feed_forward_bias = true;
  std::vector<int> extents;  // What RoPE divides each axis of a position by: seconds, then pixel rows and columns.
};

struct TransformerConfig {
  int layers = 0;
  int heads = 0;
  StreamConfig video, audio;
  float eps = 0;
  double rope_theta = 0;
  float timestep_scale = 0;       // A sigma is embedded times this,
  float gate_timestep_scale = 0;  // or times this for the gates between the streams.
  bool keyframe_embedding = false;
  bool ancestral = false;  // Whether it was distilled for ancestral steps in the first stage, as from LTX-2.5 on.
};

// The transformer's place under the root of its file.
inline constexpr const char* kTransformerPrefix = "model.diffusion_model";

// From the metadata of the file whose root is `checkpoint`. What a re-save has lost of that is taken from the tensors'
// shapes and the published models. LTX-2.0, LoRAs and quantised files are refused by name.
TransformerConfig read_transformer_config(const Weights& checkpoint);

// The root of the file, with the matrices of the transformer's blocks rounded as they are read.
Weights with_blocks_in(VideoQuantization quantization, const Weights& checkpoint);

}  // namespace kinevox::ltx
