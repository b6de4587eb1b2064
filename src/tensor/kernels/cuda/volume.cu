// What lies between the convolutions of a video autoencoder.
#include "tensor/kernels/cuda/pack.cuh"

namespace kinevox::cuda {
namespace {

constexpr int kPixelLanes = 8;  // Threads to a pixel: 128 bytes of bf16 at a time.

__host__ __device__ std::int64_t result_pixels(const PixelNormArgs& a) {
  return a.x.count + (a.before + a.after) * a.frame_pixels;
}

// A pixel is read twice, the second time from the cache.
template <class T>
__global__ void pixel_norm_kernel(PixelNormArgs a) {
  wait_for_previous();
  const std::int64_t pixel = thread_number() / kPixelLanes;
  const int first = threadIdx.x % kPixelLanes * kPack;
  // Threads past the end read the last frame too, so that whole warps reach the shuffle.
  std::int64_t source = pixel - a.before * a.frame_pixels;
  if (source < 0) source = pixel % a.frame_pixels;
  if (source >= a.x.count) source = a.x.count - a.frame_pixels + pixel % a.frame_pixels;

  float sum = 0;
  for (int column = first; column < a.x.width; column += kPixelLanes * kPack) {
    sum += sum_of_squares(load<T>(a.x, source, column));
  }
  for (int distance = kPixelLanes / 2; distance > 0; distance /= 2) sum += __shfl_xor_sync(kAllLanes, sum, distance);
  if (pixel >= result_pixels(a)) return;
  const float gain = rsqrtf(sum / a.x.width + a.eps);
  for (int column = first; column < a.x.width; column += kPixelLanes * kPack) {
    Pack x = load<T>(a.x, source, column);
    for (float& value : x.v) value = __fdividef(value * gain, 1 + __expf(-value * gain));
    store(x, static_cast<T*>(a.out) + pixel * a.x.width + column);
  }
}

template <class T>
__global__ void add_bias_kernel(AddBiasArgs a) {
  wait_for_previous();
  const auto [pixel, column] = place_of_thread(a.x);
  if (pixel >= a.x.count) return;
  const std::int64_t offset = pixel * a.x.width + column;
  Pack x = load<T>(a.x, pixel, column);
  const Pack bias = load(static_cast<const T*>(a.bias) + column);
  const Pack residual = a.residual == nullptr ? Pack{} : load(static_cast<const T*>(a.residual) + offset);
  for (int i = 0; i < kPack; ++i) x.v[i] += bias.v[i] + residual.v[i];
  store(x, static_cast<T*>(a.out) + offset);
}

}  // namespace

void pixel_norm_silu(const PixelNormArgs& args, Stream stream) {
  const auto kernel = args.x.bf16 ? pixel_norm_kernel<Bf16> : pixel_norm_kernel<float>;
  launch(kernel, blocks_for(result_pixels(args) * kPixelLanes), kPackThreads, 0, stream, args);
}

void add_bias(const AddBiasArgs& args, Stream stream) {
  const auto kernel = args.x.bf16 ? add_bias_kernel<Bf16> : add_bias_kernel<float>;
  launch(kernel, blocks_for_packs(args.x), kPackThreads, 0, stream, args);
}

}  // namespace kinevox::cuda
