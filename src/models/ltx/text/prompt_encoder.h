// From a prompt's tokens to the embeddings that the transformer attends to: Gemma, two projections, two connectors.
#pragma once

#include <functional>
#include <span>

#include "models/gemma/encoder.h"
#include "models/ltx/text/connector.h"
#include "models/ltx/text/projection.h"
#include "models/ltx/transformer/both.h"

namespace kinevox::ltx {

// Both Weights are the roots of their files, on one device and with one compute type.
struct TextModel {
  Weights transformer;  // It holds the connectors, and in LTX-2.3 the projections.
  Weights gemma;        // In LTX-2.5 it holds the projections.
  gemma::EncoderConfig gemma_config;
};

class PromptEncoder {
 public:
  using Progress = std::function<void(int done, int total)>;  // It may throw, to cancel.

  // `residency` counts Gemma's layers first, then the blocks of the video and the audio connector. A prompt passes each
  // block once, so for a single prompt {.resident = 0, .pinned = false} is both the quickest and the smallest.
  // A Gemma that is not the one with which the transformer was trained is refused.
  PromptEncoder(const TextModel& model, const Residency& residency, const Progress& progress = {});

  // 1 to kPromptTokens `ids`, starting with <bos>, to [kPromptTokens, the stream's width] each.
  Both<Tensor> operator()(std::span<const int> ids, const Progress& progress = {}) const;

 private:
  int blocks() const { return gemma_layers_ + configs_.video.layers + configs_.audio.layers; }

  // For a stack that has `before` blocks before it.
  LoadProgress counting_from(int before, const Progress& progress) const;

  int gemma_layers_;
  Both<ConnectorConfig> configs_;
  Both<Projection> projections_;
  gemma::Encoder gemma_;
  Both<Connector> connectors_;
};

}  // namespace kinevox::ltx
