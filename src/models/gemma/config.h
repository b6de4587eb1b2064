#pragma once

#include <string>
#include <vector>

#include "base/config.h"

namespace kinevox::gemma {

enum class Generation { gemma_3, gemma_4 };

// Most layers attend within a window and every sixth attends globally. The two kinds have their own heads and RoPE.
struct HeadsConfig {
  int kv_heads = 0;
  int head_dim = 0;
  bool keys_are_values = false;  // There is no v_proj.
  double rope_theta = 0;
  double rope_stretch = 1;  // Positions are divided by this.
  int rotated_pairs = 0;    // Of a head's head_dim / 2. The rest, of the lowest frequencies, do not turn.
};

struct EncoderConfig {
  Generation generation = Generation::gemma_3;
  std::string fine_tune;  // The `gemma_version` with which Lightricks marks its own weights; empty for Google's.
  int vocabulary = 0;
  int width = 0;
  int feed_forward_width = 0;
  int heads = 0;
  float attention_scale = 0;
  float eps = 0;
  int window = 0;
  HeadsConfig local, global;
  std::vector<bool> is_global;    // Of each layer.
  std::vector<int> placeholders;  // Tokens that stand for pictures or sound. With text alone, they are read as padding.
  int padding = 0;

  int layers() const { return static_cast<int>(is_global.size()); }
};

// From the whole of a config.json of transformers, whose defaults apply.
EncoderConfig parse_config(const Config& file);

}  // namespace kinevox::gemma
