// The vocoders' activation in one pass, where its twin takes four.
#include "tensor/kernels/cuda/common.cuh"

namespace kinevox::cuda {
namespace {

constexpr int kThreads = 256;

// A thread takes four channels of a step.
__global__ void snake_kernel(SnakeArgs a) {
  wait_for_previous();
  const std::int64_t quad = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
  const int quads = a.channels / 4;
  if (quad >= a.steps * quads) return;
  const float4 x = reinterpret_cast<const float4*>(a.x)[quad];
  const float4 frequency = reinterpret_cast<const float4*>(a.frequency)[quad % quads];
  const float4 gain = reinterpret_cast<const float4*>(a.gain)[quad % quads];
  const auto one = [](float x, float frequency, float gain) {
    const float wave = sinf(x * frequency);
    return x + wave * wave * gain;
  };
  reinterpret_cast<float4*>(a.out)[quad] = {one(x.x, frequency.x, gain.x), one(x.y, frequency.y, gain.y),
                                            one(x.z, frequency.z, gain.z), one(x.w, frequency.w, gain.w)};
}

}  // namespace

void snake(const SnakeArgs& args, Stream stream) {
  launch(snake_kernel, (args.steps * (args.channels / 4) + kThreads - 1) / kThreads, kThreads, 0, stream, args);
}

}  // namespace kinevox::cuda
