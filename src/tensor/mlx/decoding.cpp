#include "tensor/decoding.h"

#include <mlx/fast.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "tensor/mlx/bridge.h"

namespace kinevox {
namespace {

// Writes `update` [heads, time, head_dim] from a head and a position on. MLX does that in place only if nothing else
// holds the memory, so `cache` lets go of it first.
void write(Tensor& cache, const mx::array& update, int head, int position) {
  const Device device = cache.device();
  mx::array all = unwrap(std::exchange(cache, {}));
  all = mx::slice_update(all, update, mx::Shape{head, position, 0},
                         {head + update.shape(0), position + update.shape(1), update.shape(2)});
  cache = wrap_view(std::move(all), device);
}

// From [time, heads, head_dim] to [1, heads, time, head_dim], normalised and rotated.
mx::array rotated(mx::array heads, const Tensor& norm, int start, const AttentionSpec& spec, const mx::array& periods) {
  if (norm) heads = mx::fast::rms_norm(heads, unwrap(norm), spec.eps);
  return mx::fast::rope(mx::expand_dims(mx::swapaxes(heads, 0, 1), 0), heads.shape(2), /*traditional=*/false,
                        /*base=*/std::nullopt, /*scale=*/1, start, periods);
}

// `queries` [1, heads, time, head_dim] from `start` on, over the cache's heads from `head` on, to [time, width].
mx::array attend(const mx::array& queries, int start, const KeysAndValues& past, int head, int kv_heads, int window) {
  const int time = queries.shape(2);
  const int dim = queries.shape(3);
  const int first = window > 0 ? std::max(0, start + 1 - window) : 0;
  const auto seen = [&](const Tensor& cache) {
    return mx::expand_dims(mx::slice(unwrap(cache), {head, first, 0}, {head + kv_heads, start + time, dim}), 0);
  };
  std::optional<mx::array> visible;
  if (window > 0 && start + time - first > window) {
    const mx::array distance = mx::expand_dims(mx::arange(start, start + time), 1) - mx::arange(first, start + time);
    visible = distance >= 0 && distance < window;
  }
  // MLX's causal mask lines the last query up with the last key.
  const mx::array out = mx::fast::scaled_dot_product_attention(
      queries, seen(past.keys), seen(past.values), 1 / std::sqrt(static_cast<float>(dim)), /*window_size=*/-1,
      time > 1 && !visible ? "causal" : "", visible);
  return mx::reshape(mx::swapaxes(out, 1, 2), {time, -1});
}

mx::array draw(const mx::array& logits, const Sampling& sampling, const mx::array& uniform) {
  if (sampling.temperature == 0) return mx::argmax(logits, 0, /*keepdims=*/true);
  const int count = logits.shape(0);
  mx::array weights = mx::exp((logits - mx::max(logits)) / sampling.temperature);
  if (sampling.top_k > 0 && sampling.top_k < count) {
    weights = weights * (logits >= mx::min(mx::topk(logits, sampling.top_k)));
  }
  if (sampling.top_p < 1) {
    const mx::array sorted = -mx::sort(-weights);
    const mx::array last_kept = mx::sum(mx::cumsum(sorted, 0) < mx::sum(weights) * sampling.top_p);
    weights = weights * (weights >= mx::take(sorted, mx::minimum(last_kept, mx::array(count - 1))));
  }
  // The last kept token that starts at or before the draw. Rounding cannot make this one that was cut.
  const mx::array running = mx::cumsum(weights, 0);
  const mx::array started = running - weights <= part(running, 0, count - 1, count) * uniform;
  return mx::max(mx::arange(count) * (started && weights > 0.0F), 0, /*keepdims=*/true);
}

}  // namespace

void restore(KeysAndValues& past, const KeysAndValues& known) {
  write(past.keys, unwrap(known.keys), 0, 0);
  write(past.values, unwrap(known.values), 0, 0);
}

Tensor causal_attention(const Tensor& qkv, const Tensor& start, KeysAndValues& past, const AttentionSpec& spec) {
  const std::vector<int> starts = to_ints(start);
  const int sequences = static_cast<int>(starts.size());
  const int time = static_cast<int>(qkv.size(0)) / sequences;
  const int kv_heads = static_cast<int>(past.keys.size(0)) / past.sequences;
  const int dim = static_cast<int>(past.keys.size(2));
  const int heads = static_cast<int>(qkv.size(1)) / dim - 2 * kv_heads;
  require(time > 0 && heads > 0 && heads % kv_heads == 0 && sequences <= past.sequences,
          "cannot attend from {} heads to {}", heads, kv_heads);
  for (const int first : starts) {
    require(first >= 0 && first + time <= past.keys.size(1), "a cache of {} cannot hold position {}", past.keys.size(1),
            first + time - 1);
  }

  // Every write comes before any read, since a part that is being read would keep the cache from changing in place.
  const mx::array periods = mx::reciprocal(unwrap(spec.frequencies));  // What MLX calls frequencies.
  std::vector<mx::array> queries;
  for (int i = 0; i < sequences; ++i) {
    const mx::array all = mx::reshape(part(unwrap(qkv), 0, i * time, (i + 1) * time), {time, -1, dim});
    const mx::array keys = rotated(part(all, 1, heads, heads + kv_heads), spec.k_norm, starts[i], spec, periods);
    write(past.keys, mx::squeeze(keys, 0), i * kv_heads, starts[i]);
    write(past.values, mx::swapaxes(part(all, 1, heads + kv_heads, all.shape(1)), 0, 1), i * kv_heads, starts[i]);
    queries.push_back(rotated(part(all, 1, 0, heads), spec.q_norm, starts[i], spec, periods));
  }
  std::vector<mx::array> attended;
  attended.reserve(sequences);
  for (int i = 0; i < sequences; ++i) {
    attended.push_back(attend(queries[i], starts[i], past, i * kv_heads, kv_heads, spec.window));
  }
  return wrap(mx::concatenate(std::move(attended), 0), qkv.device());
}

Tensor sample(const Tensor& logits, const Sampling& sampling, const Tensor& uniform) {
  const mx::array id = draw(mx::flatten(unwrap(logits)), sampling, mx::reshape(unwrap(uniform), {1}));
  return wrap(mx::astype(id, mx::int32), logits.device());
}

}  // namespace kinevox
