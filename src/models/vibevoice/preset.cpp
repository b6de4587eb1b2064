#include "models/vibevoice/preset.h"

#include <fmt/core.h>

#include <algorithm>

#include "tensor/ops.h"

namespace kinevox::vibevoice {
namespace {

int length_of(const Weights& sequence, const ModelConfig& c) {
  const Shape shape = sequence.shape("last_hidden_state");
  if (shape.size() == 3 && shape[1] >= 1 && shape[1] <= c.positions / 2) return static_cast<int>(shape[1]);
  throw sequence.unfit("last_hidden_state", fmt::format("with other than 1 to {} positions", c.positions / 2));
}

Tensor last_state(const Weights& sequence, int length, const ModelConfig& c) {
  const Tensor states = sequence.stored("last_hidden_state", {1, length, c.width()});
  return cast(reshape(slice(states, 1, length - 1, length), {1, c.width()}), DType::f32);
}

KvCache read_cache(const Weights& sequence, int length, const DecoderConfig& c) {
  const Weights w = sequence / "past_key_values";
  if (const std::string extra = fmt::format("key_cache.{}", c.layers); w.has(extra)) {
    throw w.unfit(extra, "beyond the model's layers, so it is a voice of another model");
  }
  const auto read = [&](std::string_view list, int layer) {
    const Shape shape = {1, c.attention.kv_heads, length, c.attention.head_dim};
    return reshape((w / list).stored(std::to_string(layer), shape), {shape.begin() + 1, shape.end()});
  };
  KvCache cache;
  for (int layer = 0; layer < c.layers; ++layer)
    cache.push_back({read("key_cache", layer), read("value_cache", layer)});
  return cache;
}

Tensor stack_heads(const Tensor& a, const Tensor& b) {
  const std::int64_t length = std::max(a.size(1), b.size(1));
  return concat({pad(a, 1, 0, length - a.size(1)), pad(b, 1, 0, length - b.size(1))}, 0);
}

}  // namespace

Preset::Preset(const Weights& w, const ModelConfig& c)
    : lower_length(length_of(w / "lm", c)),
      positive_length(length_of(w / "tts_lm", c)),
      negative_length(length_of(w / "neg_tts_lm", c)),
      lower(read_cache(w / "lm", lower_length, c.lower)),
      upper(read_cache(w / "tts_lm", positive_length, c.upper)),
      negative_state(last_state(w / "neg_tts_lm", negative_length, c)) {
  const KvCache negative = read_cache(w / "neg_tts_lm", negative_length, c.upper);
  for (std::size_t i = 0; i < upper.size(); ++i) {
    upper[i] = {stack_heads(upper[i].keys, negative[i].keys), stack_heads(upper[i].values, negative[i].values)};
  }
}

}  // namespace kinevox::vibevoice
