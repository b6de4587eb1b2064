#include "tensor/decoding.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "tensor/kernels/cpu/attention.h"
#include "tensor/kernels/cpu/sample.h"
#include "tensor/ops.h"
#include "tensor/torch/bridge.h"
#include "tensor/torch/cuda_module.h"
#include "tensor/torch/mps_ops.h"

namespace kinevox {
namespace {

constexpr int kMostCpuRows = 16;  // Beyond this, matrix products beat the kernel's one query at a time.

// MPS compiles a graph for each new shape, and keeps it. So there the past is read in steps of this many positions.
constexpr std::int64_t kMpsStep = 256;

// The twin of the attention kernels, for a prompt, and the way of MPS.
Tensor plain_attention(const Tensor& qkv, int start, const KeysAndValues& past, const AttentionSpec& spec) {
  const at::Tensor& keys = unwrap(past.keys);
  const at::Tensor& values = unwrap(past.values);
  const std::int64_t time = qkv.size(0);
  const std::int64_t kv_heads = keys.size(0);
  const at::Tensor all = unwrap(qkv).reshape({time, -1, keys.size(2)}).transpose(0, 1);  // [head, time, head_dim]
  const auto parts = all.split_with_sizes({all.size(0) - 2 * kv_heads, kv_heads, kv_heads});

  const at::Tensor positions = at::arange(start, start + time, all.options()).unsqueeze(1);
  const at::Tensor angles = positions.mul(unwrap(spec.frequencies));
  const at::Tensor cosines = angles.cos();
  const at::Tensor sines = angles.sin();
  const auto prepare = [&](const at::Tensor& heads, const Tensor& norm) {
    const auto halves = (norm ? unwrap(rms_norm(wrap(heads), norm, spec.eps)) : heads).chunk(2, -1);
    return at::cat({halves[0].mul(cosines).sub(halves[1].mul(sines)), halves[1].mul(cosines).add(halves[0].mul(sines))},
                   -1);
  };
  keys.narrow(1, start, time).copy_(prepare(parts[1], spec.k_norm));
  values.narrow(1, start, time).copy_(parts[2]);

  const std::int64_t step = keys.is_mps() ? kMpsStep : 1;
  const std::int64_t first = spec.window > 0 ? std::max(0, start + 1 - spec.window) / step * step : 0;
  const std::int64_t end = std::min((start + time + step - 1) / step * step, keys.size(1));
  const at::Tensor places = at::arange(first, end, all.options());
  const at::Tensor distance = positions.sub(places);
  at::Tensor visible = distance.ge(0);
  if (spec.window > 0) visible = visible.logical_and(distance.lt(spec.window));
  const at::Tensor queries = prepare(parts[0], spec.q_norm);
  const auto seen = [&](const at::Tensor& cache) { return cache.slice(1, first, end); };
  if (keys.is_mps()) {
    // What has not been written may be NaN, which a weight of 0 does not hide.
    const at::Tensor written = seen(values).masked_fill(places.ge(start + time).unsqueeze(1), 0);
    return wrap(mps::attention(queries, seen(keys), written, visible.logical_not(), 1 / std::sqrt(keys.size(2))));
  }
  const at::Tensor out = at::scaled_dot_product_attention(
      queries.unsqueeze(0), seen(keys).unsqueeze(0), seen(values).unsqueeze(0), visible,
      /*dropout_p=*/0, /*is_causal=*/false, /*scale=*/{}, /*enable_gqa=*/true);
  return wrap(out.squeeze(0).transpose(0, 1).reshape({time, -1}));
}

// The twin of the sampling kernels, and the way of MPS. It reads nothing on the host.
at::Tensor plain_sample(const at::Tensor& logits, const at::Tensor& options, const at::Tensor& uniform) {
  const std::int64_t count = logits.size(1);
  const at::Tensor temperature = options.narrow(1, 0, 1);
  const at::Tensor top_k = options.narrow(1, 1, 1);
  const at::Tensor top_p = options.narrow(1, 2, 1);
  const at::Tensor sorted = std::get<0>(logits.sort(1, /*descending=*/true));
  const auto last_of = [&](const at::Tensor& kept) {
    return sorted.gather(1, kept.clamp(1, count).to(at::kLong).sub(1));
  };
  const auto weigh = [&](const at::Tensor& x, const at::Tensor& least) {
    return x.sub(sorted.narrow(1, 0, 1)).div_(temperature).exp_().mul_(x.ge(least));
  };
  const at::Tensor least = last_of(top_k.masked_fill(top_k.le(0), count));
  const at::Tensor shares = weigh(sorted, least).cumsum(1);
  const at::Tensor nucleus = shares.lt(shares.narrow(1, -1, 1).mul(top_p)).sum(1, /*keepdim=*/true).add(1);
  const at::Tensor weights = weigh(logits, least.maximum(last_of(nucleus.masked_fill(top_p.ge(1), count))));

  // The last kept token that starts at or before the draw. Rounding cannot make this one that was cut.
  const at::Tensor running = weights.cumsum(1);
  const at::Tensor started = running.sub(weights).le(running.narrow(1, -1, 1).mul(uniform.unsqueeze(1)));
  const at::Tensor drawn = at::arange(count, logits.options()).mul(started.logical_and(weights.gt(0))).argmax(1);
  // MPS passes over NaN, and promises no place if there is nothing else.
  return logits.argmax(1).where(temperature.squeeze(1).eq(0), drawn).clamp_(0, count - 1);
}

Tensor share_of(const Tensor& all, std::int64_t index, std::int64_t size) {
  return slice(all, 0, index * size, (index + 1) * size);
}

void check_room(const KeysAndValues& past, int start, int time) {
  TORCH_CHECK(start >= 0 && start + time <= past.keys.size(1), "a cache of ", past.keys.size(1),
              " cannot hold position ", start + time - 1);
}

// The sizes of attention from `sequences` shares of `qkv` to caches like `past`.
AttentionArgs sizes_of(const Tensor& qkv, int sequences, const KeysAndValues& past) {
  const at::Tensor& keys = unwrap(past.keys);
  const int kv_heads = static_cast<int>(keys.size(0)) / past.sequences;
  const int dim = static_cast<int>(keys.size(2));
  const int heads = static_cast<int>(qkv.size(1)) / dim - 2 * kv_heads;
  const int time = static_cast<int>(qkv.size(0)) / sequences;
  TORCH_CHECK(time > 0 && heads > 0 && heads % kv_heads == 0 && dim % 4 == 0 && dim <= AttentionSpec::kMaxHeadDim &&
                  unwrap(qkv).device() == keys.device(),
              "cannot attend from ", unwrap(qkv).sizes(), " to a cache of ", keys.sizes(), " on ", keys.device());
  return {.sequences = sequences, .time = time, .heads = heads, .kv_heads = kv_heads, .head_dim = dim};
}

// `args` has the sizes and the caches.
Tensor on_kernel(const Tensor& qkv, AttentionArgs args, const AttentionSpec& spec) {
  const at::Device device = unwrap(qkv).device();
  const int dim = args.head_dim;
  const int rows = args.sequences * args.time;
  const KernelInput input(qkv, {rows, (args.heads + 2 * args.kv_heads) * dim}, device, "qkv");
  const KernelInput frequencies(spec.frequencies, {dim / 2}, device, "the frequencies");
  const KernelInput q_norm(spec.q_norm, {dim}, device, "the query norm");
  const KernelInput k_norm(spec.k_norm, {dim}, device, "the key norm");
  const at::Tensor out = at::empty({rows, args.heads * dim}, at::device(device));
  args.qkv = input.data();
  args.out = out.data_ptr<float>();
  args.frequencies = frequencies.data();
  args.q_norm = q_norm.data();
  args.k_norm = k_norm.data();
  args.eps = spec.eps;
  args.window = spec.window;
  if (device.is_cpu()) {
    cpu::attend(args, cpu_kernels());
  } else {
    cuda_module(device.index()).run(args);
  }
  return wrap(out);
}

}  // namespace

void restore(KeysAndValues& past, const KeysAndValues& known) {
  const auto fill = [](const at::Tensor& cache, const at::Tensor& part) {
    cache.narrow(1, 0, part.size(1)).copy_(placed_on(part, cache.device()));
  };
  fill(unwrap(past.keys), unwrap(known.keys));
  fill(unwrap(past.values), unwrap(known.values));
}

Tensor causal_attention(const Tensor& qkv, const Tensor& start, KeysAndValues& past, const AttentionSpec& spec) {
  const at::Device device = unwrap(past.keys).device();
  TORCH_CHECK(unwrap(start).device() == device && unwrap(start).is_contiguous() && start.size(0) <= past.sequences,
              "a cache of ", past.sequences, " sequences on ", device, " cannot take these positions");
  AttentionArgs args = sizes_of(qkv, static_cast<int>(start.size(0)), past);

  // CUDA's kernel checks the capacity itself.
  if (!device.is_cuda() || args.time > cuda::kMostRows) {
    std::vector<int> starts = device.is_mps() ? std::vector<int>(args.sequences) : to_ints(start);
    for (int i = 0; i < args.sequences; ++i) {
      if (device.is_mps()) starts[i] = mps::read_position(unwrap(start).narrow(0, i, 1));
      check_room(past, starts[i], args.time);
    }
    if (!device.is_cpu() || args.time > kMostCpuRows) {
      std::vector<Tensor> attended;
      for (int i = 0; i < args.sequences; ++i) {
        const KeysAndValues own{share_of(past.keys, i, args.kv_heads), share_of(past.values, i, args.kv_heads)};
        attended.push_back(plain_attention(share_of(qkv, i, args.time), starts[i], own, spec));
      }
      return concat(attended, 0);
    }
  }
  args.start = unwrap(start).const_data_ptr<int>();
  args.keys = unwrap(past.keys).data_ptr<float>();
  args.values = unwrap(past.values).data_ptr<float>();
  args.capacity = static_cast<int>(past.keys.size(1));
  return on_kernel(qkv, args, spec);
}

// The table is a SequencePast for each layer and place. It never moves, since a graph holds its address.
void Sequences::assign(std::vector<Member> members) {
  TORCH_CHECK(!members.empty() && std::ssize(members) <= count_, members.size(), " sequences for ", count_, " places");
  members_ = std::move(members);
  for (const Member& member : members_) check_room(member.cache->front(), member.start, time_);
  const KvCache& first = *members_.front().cache;
  const at::Device device = unwrap(first.front().keys).device();
  if (device.is_mps()) return;

  const at::Tensor table = at::empty({std::ssize(first), count_, std::int64_t{sizeof(SequencePast)}}, at::kByte);
  auto* entries = static_cast<SequencePast*>(table.data_ptr());
  std::uninitialized_value_construct_n(entries, first.size() * count_);
  for (std::size_t i = 0; i < members_.size(); ++i) {
    for (std::size_t layer = 0; layer < first.size(); ++layer) {
      const at::Tensor& keys = unwrap(members_[i].cache->at(layer).keys);
      const at::Tensor& values = unwrap(members_[i].cache->at(layer).values);
      TORCH_CHECK(keys.is_contiguous() && values.is_contiguous(), "a cache that is written must be whole");
      entries[layer * count_ + i] = {keys.data_ptr<float>(), values.data_ptr<float>(), static_cast<int>(keys.size(1)),
                                     members_[i].start};
    }
  }
  if (!table_) table_ = wrap(at::empty(table.sizes(), table.options().device(device)));
  // CUDA stages pageable memory before it returns, so the host's tensor may go at once.
  unwrap(table_).copy_(table, /*non_blocking=*/true);
}

Tensor causal_attention(const Tensor& qkv, const Sequences& sequences, int layer, const AttentionSpec& spec) {
  const std::vector<Sequences::Member>& members = sequences.members();
  AttentionArgs args = sizes_of(qkv, sequences.count(), members.at(0).cache->at(layer));
  TORCH_CHECK(args.time == sequences.time(), "each sequence has ", sequences.time(), " rows, not ", args.time);
  if (unwrap(qkv).is_mps() || (unwrap(qkv).is_cpu() && args.time > kMostCpuRows)) {
    std::vector<Tensor> attended;
    attended.reserve(members.size());
    for (const auto& [cache, start] : members) {
      attended.push_back(
          plain_attention(share_of(qkv, std::ssize(attended), args.time), start, cache->at(layer), spec));
    }
    return pad(concat(attended, 0), 0, 0, (args.sequences - std::ssize(members)) * args.time);
  }
  args.pasts = static_cast<const SequencePast*>(unwrap(sequences.table()).const_data_ptr()) + layer * args.sequences;
  return on_kernel(qkv, args, spec);
}

Tensor sample(const Tensor& logits, const Tensor& options, const Tensor& uniform) {
  const at::Device device = unwrap(logits).device();
  const int rows = static_cast<int>(logits.size(0));
  const int count = static_cast<int>(logits.size(1));
  if (device.is_mps() || (device.is_cuda() && count > cuda::kMostLogits)) {
    return wrap(plain_sample(unwrap(logits), unwrap(options), unwrap(uniform)).to(at::kInt));
  }
  // The kernels read one value at a time, so they need no alignment.
  const auto checked = [&](const Tensor& x, at::IntArrayRef shape) {
    TORCH_CHECK(unwrap(x).sizes() == shape && unwrap(x).device() == device, "cannot sample from ",
                unwrap(logits).sizes(), " on ", device, " with ", unwrap(x).sizes(), " on ", unwrap(x).device());
    return unwrap(x).contiguous();
  };
  const at::Tensor scores = checked(logits, {rows, count});
  const at::Tensor table = checked(options, {rows, 3});
  const at::Tensor draws = checked(uniform, {rows});
  const at::Tensor ids = at::empty({rows}, at::device(device).dtype(at::kInt));
  const SampleArgs args{.logits = scores.const_data_ptr<float>(),
                        .options = table.const_data_ptr<float>(),
                        .uniform = draws.const_data_ptr<float>(),
                        .ids = ids.data_ptr<int>(),
                        .rows = rows,
                        .count = count};
  if (device.is_cpu()) {
    cpu::sample(args);
  } else {
    cuda_module(device.index()).run(args);
  }
  return wrap(ids);
}

}  // namespace kinevox
