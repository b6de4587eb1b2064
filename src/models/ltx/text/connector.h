// A small transformer that turns a prompt's projected tokens into the embeddings that one stream attends to.
#pragma once

#include <functional>
#include <string_view>

#include "models/ltx/transformer/layers.h"
#include "weights/block_stack.h"

namespace kinevox::ltx {

// The length of every prompt's embeddings, and so the most tokens that a prompt may have, <bos> among them.
inline constexpr int kPromptTokens = 1024;

struct ConnectorConfig {
  std::string name;  // Under the transformer's place.
  int layers = 0;
  int heads = 0;
  int width = 0;
  int registers = 0;
  int extent = 0;  // What RoPE divides a token's index by.
  bool feed_forward_bias = true;
};

// `checkpoint` is the root of the transformer's file, and `modality` is "video" or "audio". Sizes are the tensors'.
ConnectorConfig read_connector_config(const Weights& checkpoint, std::string_view modality);

class Connector {
 public:
  Connector(const Weights& checkpoint, const ConnectorConfig& config, const Residency& residency,
            const LoadProgress& progress = {});

  // [tokens, width] to [kPromptTokens, width]. Learned registers fill the places after the prompt, and nothing is
  // masked. `after_block` may throw, to cancel.
  Tensor operator()(const Tensor& tokens, const std::function<void()>& after_block = {}) const;

 private:
  struct Block {
    GatedAttention attention;
    GeluFeedForward feed_forward;
  };

  ConnectorConfig config_;
  Tensor registers_;
  BlockStack<Block> blocks_;
};

}  // namespace kinevox::ltx
