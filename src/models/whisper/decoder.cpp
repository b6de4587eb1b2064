#include "models/whisper/decoder.h"

#include <cmath>

namespace kinevox::whisper {
namespace {

constexpr const char* kEmbeddings = "model.decoder.embed_tokens.weight";

int head_dim(const WhisperConfig& c) { return c.decoder.width / c.decoder.heads; }

}  // namespace

Decoder::Layer::Layer(const Weights& w, const StackConfig& c)
    : text_norm(w / "self_attn_layer_norm", c.width, kEps),
      sound_norm(w / "encoder_attn_layer_norm", c.width, kEps),
      qkv(w / "self_attn", {"q_proj", "k_proj", "v_proj"}, c.width, c.width),
      text_out(w / "self_attn", {"out_proj"}, c.width, c.width),
      query(w / "encoder_attn", {"q_proj"}, c.width, c.width),
      keys_and_values(w / "encoder_attn", {"k_proj", "v_proj"}, c.width, c.width),
      sound_out(w / "encoder_attn", {"out_proj"}, c.width, c.width),
      mlp(w, c) {}

Decoder::Decoder(const Weights& checkpoint, const WhisperConfig& c)
    : config_(c),
      positions_(checkpoint.tensor("model.decoder.embed_positions.weight", {c.most_tokens, c.decoder.width})),
      norm_(checkpoint / "model.decoder.layer_norm", c.decoder.width, kEps),
      head_(checkpoint.stored(kEmbeddings, {c.vocabulary, c.decoder.width}), checkpoint.device()),
      unrotated_{.frequencies = zeros({head_dim(c) / 2}, checkpoint.device())} {
  // Only now, since the pages that the head was made from leave memory with its handle to them.
  embeddings_ = checkpoint.stored(kEmbeddings, {c.vocabulary, c.decoder.width});
  for (int index = 0; index < c.decoder.layers; ++index) {
    layers_.emplace_back(checkpoint / "model.decoder.layers" / index, c.decoder);
  }
}

Decoder::Window Decoder::open(const Tensor& states) const {
  const StackConfig& c = config_.decoder;
  const Shape past = {c.heads, config_.most_tokens, head_dim(config_)};
  Window window{.alignment_keys = std::vector<Tensor>(config_.alignment_heads.size())};
  for (int index = 0; index < c.layers; ++index) {
    const Tensor both = layers_[index].keys_and_values(states);
    window.sound.emplace_back(part(both, 0, c.width), part(both, 1, c.width), c.heads);
    window.text.push_back({uninitialized(past, states.device()), uninitialized(past, states.device())});
    for (std::size_t i = 0; i < window.alignment_keys.size(); ++i) {
      const auto [layer, head] = config_.alignment_heads[i];
      if (layer == index) window.alignment_keys[i] = compact(part(both, head, head_dim(config_)));
    }
  }
  return window;
}

Tensor Decoder::read(Window& window, std::span<const int> tokens, int start, std::vector<Tensor>* queries) const {
  const Device device = positions_.device();
  const Tensor first = from_ints(std::span(&start, 1), device);
  Tensor x = to_device(take_rows(embeddings_, from_ints(tokens, embeddings_.device())), device) +
             slice(positions_, 0, start, start + std::ssize(tokens));
  for (std::size_t index = 0; index < layers_.size(); ++index) {
    const Layer& layer = layers_[index];
    const Tensor qkv = layer.qkv(layer.text_norm(x));
    x = layer.text_out(causal_attention(qkv, first, window.text[index], unrotated_), {.residual = x});
    const Tensor query = layer.query(layer.sound_norm(x));
    if (queries != nullptr) queries->push_back(query);
    x = layer.mlp(layer.sound_out(window.sound[index](query), {.residual = x}));
  }
  return x;
}

std::vector<float> Decoder::predict(Window& window, std::span<const int> tokens, int start) const {
  const Tensor states = read(window, tokens, start);
  return to_floats(head_(norm_(slice(states, 0, states.size(0) - 1, states.size(0)))));
}

Tensor Decoder::attention(Window& window, std::span<const int> tokens, int ticks) const {
  std::vector<Tensor> queries;
  read(window, tokens, 0, &queries);
  const int dim = head_dim(config_);
  std::vector<Tensor> heads;
  for (std::size_t i = 0; i < window.alignment_keys.size(); ++i) {
    const auto [layer, head] = config_.alignment_heads[i];
    const Tensor keys = transpose(slice(window.alignment_keys[i], 0, 0, ticks), 0, 1);
    const Tensor scores = matmul(part(queries[layer], head, dim), keys) * (1 / std::sqrt(static_cast<float>(dim)));
    heads.push_back(reshape(softmax(scores, 1), {1, -1, ticks}));
  }
  return concat(heads, 0);
}

}  // namespace kinevox::whisper
