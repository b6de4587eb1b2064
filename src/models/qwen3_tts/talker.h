// The language model of Qwen3-TTS. Each position is a text embedding plus a codec embedding, and predicts the first
// code of the next frame.
#pragma once

#include <span>
#include <vector>

#include "models/qwen3_tts/code_predictor.h"
#include "models/qwen3_tts/config.h"
#include "models/qwen3_tts/frame.h"

namespace kinevox::qwen3_tts {

class Talker {
 public:
  // `checkpoint` is the root of model.safetensors. Its quantisation applies to every matrix here and in the predictor.
  Talker(const Weights& checkpoint, const ModelConfig& c);

  // How `checkpoint` stores those matrices.
  static Quantization stored_quantization(const Weights& checkpoint, const ModelConfig& c);

  const ModelConfig& config() const { return config_; }
  Device device() const { return codec_embedding_.device(); }
  const CodePredictor& predictor() const { return predictor_; }

  // Each gives [count, width].
  Tensor embed_text(const std::vector<int>& ids) const;
  Tensor embed_codec(const std::vector<int>& ids) const;  // First codes, marks, languages and preset speakers.
  Tensor embed_codec(const Tensor& ids) const;
  Tensor embed_frames(std::span<const Frame> frames) const;

  KvCache make_cache(int capacity) const { return decoder_.make_cache(capacity); }

  // The states [time, width], after the last norm, of the positions from `start` on.
  Tensor operator()(const Tensor& x, const Tensor& start, KvCache& cache) const;
  Tensor operator()(const Tensor& x, const Sequences& sequences) const;

  // [time, vocabulary]
  Tensor logits(const Tensor& states) const { return head_(states); }

 private:
  ModelConfig config_;
  Tensor text_embedding_;  // Left in the mapped file: it is a third of the checkpoint, and a request reads a few rows.
  Linear text_in_, text_out_;
  Tensor codec_embedding_;
  Decoder decoder_;
  Linear head_;
  CodePredictor predictor_;
};

}  // namespace kinevox::qwen3_tts
