#include "tensor/decoding.h"

#include <mlx/fast.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "tensor/mlx/bridge.h"
#include "tensor/ops.h"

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

// Where a sequence's heads lie, and its first new position.
struct Place {
  KeysAndValues* past;
  int head;
  int start;
};

// The first rows of `qkv`, `time` for each place.
Tensor attend_in(const std::vector<Place>& places, const Tensor& qkv, int time, const AttentionSpec& spec) {
  const KeysAndValues& first = *places.at(0).past;
  const int kv_heads = static_cast<int>(first.keys.size(0)) / first.sequences;
  const int dim = static_cast<int>(first.keys.size(2));
  const int heads = static_cast<int>(qkv.size(1)) / dim - 2 * kv_heads;
  require(time > 0 && heads > 0 && heads % kv_heads == 0, "cannot attend from {} heads to {}", heads, kv_heads);
  for (const auto& [past, head, start] : places) {
    require(start >= 0 && start + time <= past->keys.size(1) && head < past->keys.size(0),
            "a cache of {} cannot hold position {}", shape_text(past->keys), start + time - 1);
  }

  // Every write comes before any read, since a part that is being read would keep the cache from changing in place.
  const mx::array periods = mx::reciprocal(unwrap(spec.frequencies));  // What MLX calls frequencies.
  std::vector<mx::array> queries;
  for (const auto& [past, head, start] : places) {
    const int row = static_cast<int>(queries.size()) * time;
    const mx::array all = mx::reshape(part(unwrap(qkv), 0, row, row + time), {time, -1, dim});
    const mx::array keys = rotated(part(all, 1, heads, heads + kv_heads), spec.k_norm, start, spec, periods);
    write(past->keys, mx::squeeze(keys, 0), head, start);
    write(past->values, mx::swapaxes(part(all, 1, heads + kv_heads, all.shape(1)), 0, 1), head, start);
    queries.push_back(rotated(part(all, 1, 0, heads), spec.q_norm, start, spec, periods));
  }
  std::vector<mx::array> attended;
  attended.reserve(places.size());
  for (const auto& [past, head, start] : places) {
    attended.push_back(attend(queries[attended.size()], start, *past, head, kv_heads, spec.window));
  }
  return wrap(mx::concatenate(std::move(attended), 0), qkv.device());
}

// One id for each row, as [rows, 1].
mx::array draw(const mx::array& logits, const mx::array& options, const mx::array& uniform) {
  const int count = logits.shape(1);
  const mx::array all(count);
  const mx::array temperature = part(options, 1, 0, 1);
  const mx::array top_k = part(options, 1, 1, 2);
  const mx::array top_p = part(options, 1, 2, 3);
  const mx::array sorted = -mx::sort(-logits, 1);
  const auto last_of = [&](const mx::array& kept) {
    return mx::take_along_axis(sorted, mx::astype(mx::minimum(kept, all), mx::int32) - 1, 1);
  };
  const auto weigh = [&](const mx::array& x, const mx::array& least) {
    return mx::exp((x - part(sorted, 1, 0, 1)) / temperature) * (x >= least);
  };
  const mx::array least = last_of(mx::where(top_k > 0.0F, top_k, all));
  const mx::array shares = mx::cumsum(weigh(sorted, least), 1);
  const mx::array nucleus = mx::sum(shares < part(shares, 1, count - 1, count) * top_p, 1, /*keepdims=*/true) + 1;
  const mx::array weights = weigh(logits, mx::maximum(least, last_of(mx::where(top_p < 1.0F, nucleus, all))));

  // The last kept token that starts at or before the draw. Rounding cannot make this one that was cut.
  const mx::array running = mx::cumsum(weights, 1);
  const mx::array started = running - weights <= part(running, 1, count - 1, count) * uniform;
  const mx::array drawn = mx::max(mx::arange(count) * (started && weights > 0.0F), 1, /*keepdims=*/true);
  return mx::where(temperature == 0.0F, mx::astype(mx::argmax(logits, 1, /*keepdims=*/true), mx::int32), drawn);
}

}  // namespace

void restore(KeysAndValues& past, const KeysAndValues& known) {
  write(past.keys, unwrap(known.keys), 0, 0);
  write(past.values, unwrap(known.values), 0, 0);
}

Tensor causal_attention(const Tensor& qkv, const Tensor& start, KeysAndValues& past, const AttentionSpec& spec) {
  const int kv_heads = static_cast<int>(past.keys.size(0)) / past.sequences;
  std::vector<Place> places;
  for (const int first : to_ints(start)) places.push_back({&past, static_cast<int>(places.size()) * kv_heads, first});
  return attend_in(places, qkv, static_cast<int>(qkv.size(0) / start.size(0)), spec);
}

// Nothing is recorded, so there is no table.
void Sequences::assign(std::vector<Member> members) {
  require(!members.empty() && std::ssize(members) <= count_, "{} sequences for {} places", members.size(), count_);
  members_ = std::move(members);
}

Tensor causal_attention(const Tensor& qkv, const Sequences& sequences, int layer, const AttentionSpec& spec) {
  std::vector<Place> places;
  for (const auto& [cache, start] : sequences.members()) places.push_back({&cache->at(layer), 0, start});
  const Tensor attended = attend_in(places, qkv, sequences.time(), spec);
  return pad(attended, 0, 0, qkv.size(0) - attended.size(0));
}

Tensor sample(const Tensor& logits, const Tensor& options, const Tensor& uniform) {
  const mx::array ids = draw(unwrap(logits), unwrap(options), mx::expand_dims(unwrap(uniform), 1));
  return wrap(mx::astype(mx::flatten(ids), mx::int32), logits.device());
}

}  // namespace kinevox
