// What lies between the products of a diffusion transformer's block.
#include "tensor/kernels/cuda/row.cuh"

namespace kinevox::cuda {
namespace {

__device__ const float* row_of(const Table& table, std::int64_t token) {
  const int level = table.levels == nullptr ? 0 : table.levels[token];
  if (level < 0 || level >= table.rows) __trap();
  return table.data + level * table.stride;
}

// A block takes a token, and a thread a pack from each half of it.
template <class T, bool kRounds>
__global__ void __launch_bounds__(1024) modulate_kernel(ModulateArgs a) {
  wait_for_previous();
  const std::int64_t token = blockIdx.x;
  const int half = a.x.width / 2;
  const int first = threadIdx.x * kPack;
  const bool active = first < half;
  Pack x[2] = {};
  if (active) {
    for (int h = 0; h < 2; ++h) x[h] = load<T>(a.x, token, first + h * half);
  }
  if (a.centre) {
    float sum = 0;
    for (int i = 0; i < kPack; ++i) sum += x[0].v[i] + x[1].v[i];
    const float total = block_sum(sum);
    const float mean = active ? total / a.x.width : 0;
    for (int i = 0; i < kPack; ++i) {
      x[0].v[i] -= mean;
      x[1].v[i] -= mean;
    }
  }
  const float gain =
      a.normalize ? rsqrtf(block_sum(sum_of_squares(x[0]) + sum_of_squares(x[1])) / a.x.width + a.eps) : 1;
  for (int h = 0; h < 2 && active; ++h) {
    const int column = first + h * half;
    const Pack scale = load(row_of(a.scale, token) + column);
    const Pack shift = load(row_of(a.shift, token) + column);
    for (int i = 0; i < kPack; ++i) x[h].v[i] = x[h].v[i] * gain * (1 + scale.v[i]) + shift.v[i];
    if (!kRounds) store(x[h], static_cast<T*>(a.out) + token * a.x.width + column);
  }
  if (kRounds) store_fp8(x, a.x.width, a.rounded);
}

// A block takes a token, and a thread the two packs of a head that turn together.
template <class T>
__global__ void __launch_bounds__(1024) rotate_kernel(RotateArgs a) {
  wait_for_previous();
  const std::int64_t token = blockIdx.x;
  const int half = a.head_dim / 2;
  const int angle = threadIdx.x * kPack;
  const int first = angle / half * a.head_dim + angle % half;
  const bool active = angle < a.x.width / 2;
  Pack x[2] = {};
  Pack cos = {};
  Pack sin = {};
  if (active) {
    for (int h = 0; h < 2; ++h) x[h] = load<T>(a.x, token, first + h * half);
    if (a.cos != nullptr) {
      cos = load(static_cast<const T*>(a.cos) + token * (a.x.width / 2) + angle);
      sin = load(static_cast<const T*>(a.sin) + token * (a.x.width / 2) + angle);
    }
  }
  const float gain = rsqrtf(block_sum(sum_of_squares(x[0]) + sum_of_squares(x[1])) / a.x.width + a.eps);
  if (!active) return;
  for (int h = 0; h < 2; ++h) {
    const Pack weight = load(static_cast<const T*>(a.weight) + first + h * half);
    for (int i = 0; i < kPack; ++i) x[h].v[i] *= gain * weight.v[i];
  }
  if (a.cos != nullptr) {
    for (int i = 0; i < kPack; ++i) {
      const float front = x[0].v[i];
      x[0].v[i] = front * cos.v[i] - x[1].v[i] * sin.v[i];
      x[1].v[i] = x[1].v[i] * cos.v[i] + front * sin.v[i];
    }
  }
  for (int h = 0; h < 2; ++h) store(x[h], static_cast<T*>(a.out) + token * a.x.width + first + h * half);
}

template <class T>
__global__ void add_gated_kernel(AddGatedArgs a) {
  wait_for_previous();
  const auto [token, column] = place_of_thread(a.x);
  if (token >= a.x.count) return;
  Pack x = load<T>(a.x, token, column);
  const Pack y = load<T>(a.y, token, column);
  const Pack gate = load(row_of(a.gate, token) + column);
  for (int i = 0; i < kPack; ++i) x.v[i] += y.v[i] * gate.v[i];
  store(x, static_cast<T*>(a.out) + token * a.x.width + column);
}

template <class T>
__global__ void gate_heads_kernel(GateHeadsArgs a) {
  wait_for_previous();
  const auto [token, column] = place_of_thread(a.x);
  if (token >= a.x.count) return;
  Pack x = load<T>(a.x, token, column);
  const float gate = gate_at<T>(a.gates, token, column);
  for (float& value : x.v) value *= gate;
  store(x, static_cast<T*>(a.out) + token * a.x.width + column);
}

}  // namespace

void modulate(const ModulateArgs& args, Stream stream) {
  const auto plain = args.x.bf16 ? modulate_kernel<Bf16, false> : modulate_kernel<float, false>;
  const auto rounding = args.x.bf16 ? modulate_kernel<Bf16, true> : modulate_kernel<float, true>;
  launch(args.out != nullptr ? plain : rounding, args.x.count, row_threads(args.x), 0, stream, args);
}

void norm_and_rotate(const RotateArgs& args, Stream stream) {
  const auto kernel = args.x.bf16 ? rotate_kernel<Bf16> : rotate_kernel<float>;
  launch(kernel, args.x.count, row_threads(args.x), 0, stream, args);
}

void add_gated(const AddGatedArgs& args, Stream stream) {
  const auto kernel = args.x.bf16 ? add_gated_kernel<Bf16> : add_gated_kernel<float>;
  launch(kernel, blocks_for_packs(args.x), kPackThreads, 0, stream, args);
}

void gate_heads(const GateHeadsArgs& args, Stream stream) {
  const auto kernel = args.x.bf16 ? gate_heads_kernel<Bf16> : gate_heads_kernel<float>;
  launch(kernel, blocks_for_packs(args.x), kPackThreads, 0, stream, args);
}

}  // namespace kinevox::cuda
