// The speech kernels at the sizes where they change their plan on a GPU, against plain operations on the host.
#include <algorithm>
#include <cmath>
#include <tuple>

#include "support/parity.h"
#include "tensor/decoding.h"
#include "tensor/matrix.h"
#include "tensor/ops.h"
#include "tensor/replay.h"

namespace kinevox {
namespace {

class CudaSpeech : public testing::Test {
 protected:
  void SetUp() override {
    const std::vector<Device>& devices = available_devices();
    const auto found = std::ranges::find(devices, Device::Kind::cuda, &Device::kind);
    if (found == devices.end()) GTEST_SKIP() << "There is no NVIDIA GPU.";
    gpu = *found;
  }

  Tensor there(const Tensor& x) const { return to_device(x, gpu); }

  // A matrix of so many bits to a weight, and its values in float32.
  std::pair<Matrix, Tensor> matrix_of(const Tensor& weight, int bits) const {
    if (bits <= 8) {
      const Quantized packed = quantize(weight, bits);
      return {Matrix(packed, gpu), dequantize(packed)};
    }
    const Tensor stored = cast(weight, bits == 16 ? DType::bf16 : DType::f32);
    return {Matrix(stored, gpu), cast(stored, DType::f32)};
  }

  Device gpu;
};

Tensor product(const Tensor& x, const Tensor& weight) { return matmul(x, transpose(weight, 0, 1)); }

// Wide matrices go round a ring many times, and tall ones need more blocks than there are multiprocessors.
TEST_F(CudaSpeech, ProductsOfAnyBatchMatchTheirPlainTwins) {
  for (const auto& [out, in] :
       {std::pair(12288, 512), {6150, 2048}, {2048, 6144}, {1024, 3072}, {60002, 64}, {301, 896}, {70, 8960}}) {
    const Tensor original = random_tensor({out, in}, 1) * 0.05F;
    const Tensor norm = random_tensor({in}, 2), bias = random_tensor({out}, 3);
    const Tensor inputs = random_tensor({128, in}, 4), residuals = random_tensor({128, out}, 5);
    for (const int bits : {32, 16, 8, 4}) {
      const auto [matrix, weight] = matrix_of(original, bits);
      for (const int rows : {1, 2, 3, 16, 37, 128}) {
        SCOPED_TRACE(testing::Message() << "[" << rows << ", " << in << "] to " << out << " at " << bits << " bits");
        const Tensor x = slice(inputs, 0, 0, rows), residual = slice(residuals, 0, 0, rows);
        EXPECT_TRUE(
            is_close(linear(there(x), matrix, {.residual = there(residual)}), product(x, weight) + residual, 2e-5));
        if (out % 2 != 0) continue;
        const Tensor y = product(rms_norm(x, norm, 0.1F), weight) + bias;
        EXPECT_TRUE(
            is_close(linear(there(x), matrix, {.norm = there(norm), .eps = 0.1F, .bias = there(bias), .gated = true}),
                     silu(slice(y, 1, 0, out / 2)) * slice(y, 1, out / 2, out), 2e-5));
      }
    }
  }
}

TEST_F(CudaSpeech, PackedWeightsKeepTheirPrecisionOnInputsOfAnySize) {
  for (const int bits : {8, 4}) {
    const auto [matrix, weight] = matrix_of(random_tensor({64, 1024}, 1) * 0.01F, bits);
    for (const float size : {1e-10F, 1e10F}) {
      const Tensor x = random_tensor({1, 1024}, 2) * size;
      EXPECT_TRUE(is_close(linear(there(x), matrix), product(x, weight), 2e-5)) << bits << " bits, " << size;
    }
  }
}

TEST_F(CudaSpeech, ConvolutionsMatchOneProductForEachTap) {
  for (const auto& [time, in, out, taps, window] :
       {std::tuple(5, 64, 3072, 2, Window{}),
        {700, 96, 1, 7, {.pad_before = 6}},
        {30001, 96, 96, 7, {.dilation = 9, .pad_before = 20, .pad_after = 3}},
        {999, 32, 75, 4, {.stride = 3, .pad_after = 2}}}) {
    for (const DType dtype : {DType::f32, DType::bf16}) {
      const Tensor weight = cast(random_tensor({out, taps, in}, 1), dtype);
      const Tensor x = random_tensor({time, in}, 2), bias = random_tensor({out}, 3);
      const Tensor padded = pad(leaky_relu(x, 0.1F), 0, window.pad_before, window.pad_after);
      Tensor expected = bias;
      for (int tap = 0; tap < taps; ++tap) {
        std::vector<int> steps;
        for (int t = 0; t + window.dilation * (taps - 1) < padded.size(0); t += window.stride) {
          steps.push_back(t + tap * window.dilation);
        }
        expected = expected + product(take_rows(padded, from_ints(steps, kHost)),
                                      cast(reshape(slice(weight, 1, tap, tap + 1), {out, in}), DType::f32));
      }
      EXPECT_TRUE(is_close(conv1d(there(x), Matrix(weight, gpu), window, {.input_slope = 0.1F, .bias = there(bias)}),
                           expected, 1e-5))
          << time << " steps of " << in;
    }
  }
}

// Kernels overlap in a graph, and a late one's memory is an early one's again.
TEST_F(CudaSpeech, ARecordedChainOfProductsFollowsItsInput) {
  const auto [matrix, weight] = matrix_of(random_tensor({2048, 2048}, 1) * 0.01F, 16);
  const Tensor norm = random_tensor({2048}, 2), placed_norm = there(norm);
  constexpr int kLength = 24;
  for (const int rows : {1, 2, 5}) {
    Replay replay(gpu, [&, &layer = matrix](std::vector<Tensor> x) {
      for (int i = 0; i < kLength; ++i) x[0] = linear(x[0], layer, {.norm = placed_norm, .residual = x[0]});
      return x;
    });
    for (const int seed : {3, 4, 5}) {
      Tensor x = random_tensor({rows, 2048}, seed);
      const Tensor actual = replay({x}).front();
      for (int i = 0; i < kLength; ++i) x = x + product(rms_norm(x, norm, 0), weight);
      EXPECT_TRUE(is_close(actual, x, 2e-5)) << rows << " rows";
    }
  }
}

// The host's twin reads each whole sequence as a prompt. The positions come from a kernel that is still running when
// attention starts.
TEST_F(CudaSpeech, AStepOfManySequencesMatchesTheirPrompts) {
  constexpr int kDim = 128, kWidth = 8 * kDim;
  const AttentionSpec spec{.frequencies = sigmoid(random_tensor({kDim / 2}, 1)),
                           .q_norm = random_tensor({kDim}, 2),
                           .k_norm = random_tensor({kDim}, 3)};
  const AttentionSpec placed{there(spec.frequencies), there(spec.q_norm), there(spec.k_norm)};
  for (const auto& [count, capacity] : {std::pair(1, 900), {3, 16}, {40, 100}}) {
    std::vector<Tensor> keys, values, last_rows, expected;
    std::vector<float> choices(static_cast<std::size_t>(count) * capacity);
    for (int i = 0; i < count; ++i) {
      const int start = capacity - 1 - i * 7 % capacity;
      const Tensor qkv = random_tensor({start + 1, kWidth}, 4 + i);
      KeysAndValues past{zeros({2, capacity, kDim}, kHost), zeros({2, capacity, kDim}, kHost)};
      expected.push_back(
          slice(causal_attention(qkv, from_ints(std::vector{0}, kHost), past, spec), 0, start, start + 1));
      const auto before = [&](const Tensor& all) {
        return concat({slice(all, 1, 0, start), slice(all, 1, start, capacity) + NAN}, 1);
      };
      keys.push_back(before(past.keys));
      values.push_back(before(past.values));
      last_rows.push_back(slice(qkv, 0, start, start + 1));
      choices[i * capacity + start] = 50;
    }
    KeysAndValues past{there(concat(keys, 0)), there(concat(values, 0)), count};
    const Tensor qkv = there(concat(last_rows, 0)), logits = from_floats(choices, {count, capacity}, gpu);
    const Tensor options = there(sampling_table(std::vector<Sampling>(count, {.top_k = 1}))),
                 draws = zeros({count}, gpu);
    Replay replay(gpu, [&](const std::vector<Tensor>&) {
      return std::vector{causal_attention(qkv, sample(logits, options, draws), past, placed)};
    });
    EXPECT_TRUE(is_close(replay({}).front(), concat(expected, 0), 1e-5)) << count << " sequences";
  }
}

}  // namespace
}  // namespace kinevox
