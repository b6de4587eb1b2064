#include "tensor/decoding.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include <algorithm>
#include <cmath>

#include "tensor/kernels/cpu/attention.h"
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
Tensor plain_attention(const Tensor& qkv, int start, KeysAndValues& past, const AttentionSpec& spec) {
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

// The twin of the sampling kernel, and the way of the CPU and of MPS.
at::Tensor plain_sample(const at::Tensor& logits, const Sampling& sampling, const at::Tensor& uniform) {
  const std::int64_t count = logits.size(0);
  // MPS passes over NaN, and promises no place if there is nothing else.
  if (sampling.temperature == 0) return logits.argmax(0, /*keepdim=*/true).clamp_(0, count - 1);
  const auto weigh = [largest = logits.max(), &sampling](const at::Tensor& x) {
    return x.sub(largest).div_(sampling.temperature).exp_();
  };
  at::Tensor weights = weigh(logits);
  if (sampling.top_k > 0 && sampling.top_k < count) {
    weights.mul_(logits.ge(std::get<0>(logits.topk(sampling.top_k)).narrow(0, -1, 1)));
  }
  if (sampling.top_p < 1) {
    const at::Tensor sorted = std::get<0>(weights.sort(0, /*descending=*/true));
    const at::Tensor last_kept = sorted.cumsum(0).lt(weights.sum().mul(sampling.top_p)).sum(0, /*keepdim=*/true);
    weights.mul_(weights.ge(sorted.index_select(0, last_kept.clamp_max(count - 1))));
  }
  // The last kept token that starts at or before the draw. Rounding cannot make this one that was cut.
  const at::Tensor running = weights.cumsum(0);
  const at::Tensor started = running.sub(weights).le(running.narrow(0, -1, 1).mul(uniform));
  return at::arange(count, logits.options()).mul_(started.logical_and(weights.gt(0))).argmax(0, /*keepdim=*/true);
}

Tensor attend(const Tensor& qkv, const Tensor& start, KeysAndValues& past, const AttentionSpec& spec) {
  const at::Tensor& keys = unwrap(past.keys);
  const at::Device device = keys.device();
  const int time = static_cast<int>(qkv.size(0));
  const int kv_heads = static_cast<int>(keys.size(0));
  const int capacity = static_cast<int>(keys.size(1));
  const int dim = static_cast<int>(keys.size(2));
  const int heads = static_cast<int>(qkv.size(1)) / dim - 2 * kv_heads;
  TORCH_CHECK(time > 0 && heads > 0 && heads % kv_heads == 0 && dim % 4 == 0 && dim <= AttentionSpec::kMaxHeadDim &&
                  unwrap(start).device() == device,
              "cannot attend from ", unwrap(qkv).sizes(), " to a cache of ", keys.sizes(), " on ", device);

  // CUDA's kernel checks the capacity itself.
  if (!device.is_cuda() || time > cuda::kMostRows) {
    const int first = device.is_mps() ? mps::read_position(unwrap(start)) : to_ints(start).at(0);
    TORCH_CHECK(first >= 0 && first + time <= capacity, "a cache of ", capacity, " cannot hold position ",
                first + time - 1);
    if (!device.is_cpu() || time > kMostCpuRows) return plain_attention(qkv, first, past, spec);
  }

  const KernelInput input(qkv, {time, (heads + 2 * kv_heads) * dim}, device, "qkv");
  const KernelInput frequencies(spec.frequencies, {dim / 2}, device, "the frequencies");
  const KernelInput q_norm(spec.q_norm, {dim}, device, "the query norm");
  const KernelInput k_norm(spec.k_norm, {dim}, device, "the key norm");
  const at::Tensor out = at::empty({time, heads * dim}, at::device(device));
  const AttentionArgs args{.qkv = input.data(),
                           .start = unwrap(start).const_data_ptr<int>(),
                           .keys = keys.data_ptr<float>(),
                           .values = unwrap(past.values).data_ptr<float>(),
                           .out = out.data_ptr<float>(),
                           .frequencies = frequencies.data(),
                           .q_norm = q_norm.data(),
                           .k_norm = k_norm.data(),
                           .eps = spec.eps,
                           .time = time,
                           .heads = heads,
                           .kv_heads = kv_heads,
                           .head_dim = dim,
                           .capacity = capacity,
                           .window = spec.window};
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
  if (past.sequences == 1) return attend(qkv, start, past, spec);
  const std::int64_t kv_heads = past.keys.size(0) / past.sequences;
  std::vector<Tensor> attended;
  for (std::int64_t i = 0; i < start.size(0); ++i) {
    const auto share = [i](const Tensor& all, std::int64_t size) { return slice(all, 0, i * size, (i + 1) * size); };
    KeysAndValues own{share(past.keys, kv_heads), share(past.values, kv_heads)};
    attended.push_back(attend(share(qkv, qkv.size(0) / start.size(0)), share(start, 1), own, spec));
  }
  return concat(attended, 0);
}

Tensor sample(const Tensor& logits, const Sampling& sampling, const Tensor& uniform) {
  const at::Tensor row = unwrap(logits).reshape({logits.size(-1)}).contiguous();
  const at::Tensor draw = unwrap(uniform).reshape({1});
  TORCH_CHECK(draw.device() == row.device(), "the draw and the logits are on different devices");
  if (!row.is_cuda() || row.size(0) > cuda::kMostLogits) return wrap(plain_sample(row, sampling, draw).to(at::kInt));
  const at::Tensor id = at::empty({1}, row.options().dtype(at::kInt));
  cuda_module(row.get_device())
      .run(cuda::SampleArgs{.logits = row.const_data_ptr<float>(),
                            .count = static_cast<int>(row.size(0)),
                            .temperature = sampling.temperature,
                            .top_k = sampling.top_k,
                            .top_p = sampling.top_p,
                            .uniform = draw.const_data_ptr<float>(),
                            .id = id.data_ptr<int>()});
  return wrap(id);
}

}  // namespace kinevox
