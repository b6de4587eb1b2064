// Tokens to fp8, and quantised weights to floating point.
#include "tensor/kernels/cuda/row.cuh"

namespace kinevox::cuda {
namespace {

// tanh(u) is 2 · sigmoid(2u) − 1. The fast exponential's error is far below a code's.
__device__ float gelu_tanh(float x) {
  constexpr float kTwiceRootOfTwoOverPi = 1.5957691216F;
  return __fdividef(x, 1 + __expf(-kTwiceRootOfTwoOverPi * x * (1 + 0.044715F * x * x)));
}

template <class T>
__global__ void __launch_bounds__(1024) to_fp8_kernel(ToFp8Args a) {
  wait_for_previous();
  const std::int64_t token = blockIdx.x;
  const int half = a.x.width / 2;
  const int first = threadIdx.x * kPack;
  Pack x[2] = {};
  if (first < half) {
    for (int h = 0; h < 2; ++h) x[h] = load<T>(a.x, token, first + h * half);
    for (int h = 0; h < 2 && a.gelu; ++h) {
      for (float& value : x[h].v) value = gelu_tanh(value);
    }
    for (int h = 0; h < 2 && a.gates.logits != nullptr; ++h) {
      const float gate = gate_at<T>(a.gates, token, first + h * half);
      for (float& value : x[h].v) value *= gate;
    }
  }
  store_fp8(x, a.x.width, a.out);
}

// A thread takes one pack of weights.
template <class T>
__global__ void widen_kernel(WidenArgs a) {
  wait_for_previous();
  const std::int64_t pack = thread_number();
  if (pack * kPack >= a.count) return;
  Pack w;
  if (a.row_scales != nullptr) {
    const std::uint64_t codes = static_cast<const std::uint64_t*>(a.codes)[pack];
    const float scale = a.row_scales[pack * kPack / a.width];
    for (int i = 0; i < kPack; ++i) {
      w.v[i] =
          __half2float(__nv_cvt_fp8_to_halfraw(static_cast<__nv_fp8_storage_t>(codes >> 8 * i), __NV_E4M3)) * scale;
    }
  } else {
    const std::uint64_t codes = a.bits == 8 ? static_cast<const std::uint64_t*>(a.codes)[pack]
                                            : static_cast<const std::uint32_t*>(a.codes)[pack];
    const std::int64_t group = pack / (kQuantizationGroup / kPack);
    const float scale = widen(a.scales[group]);
    const float bias = widen(a.biases[group]);
    for (int i = 0; i < kPack; ++i) {
      w.v[i] = (static_cast<unsigned>(codes >> a.bits * i) & ((1U << a.bits) - 1)) * scale + bias;
    }
  }
  store(w, static_cast<T*>(a.out) + pack * kPack);
}

}  // namespace

void to_fp8(const ToFp8Args& args, Stream stream) {
  const auto kernel = args.x.bf16 ? to_fp8_kernel<Bf16> : to_fp8_kernel<float>;
  launch(kernel, args.x.count, row_threads(args.x), 0, stream, args);
}

void widen_weights(const WidenArgs& args, Stream stream) {
  const auto kernel = args.bf16 ? widen_kernel<Bf16> : widen_kernel<float>;
  launch(kernel, blocks_for(args.count / kPack), kPackThreads, 0, stream, args);
}

}  // namespace kinevox::cuda
