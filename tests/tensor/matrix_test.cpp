// Fused products against the same thing composed of plain operations, on every device.
#include "tensor/matrix.h"

#include "support/parity.h"
#include "tensor/ops.h"

namespace kinevox {
namespace {

Tensor composed(Tensor x, const Tensor& weight, const Fusion& fusion) {
  if (fusion.norm) x = rms_norm(x, fusion.norm, fusion.eps);
  Tensor y = matmul(x, transpose(to_device(cast(weight, DType::f32), x.device()), 0, 1));
  if (fusion.bias) y = y + fusion.bias;
  if (fusion.gelu) y = gelu_tanh(y);
  if (fusion.gated) y = silu(slice(y, 1, 0, y.size(1) / 2)) * slice(y, 1, y.size(1) / 2, y.size(1));
  return fusion.residual ? y + fusion.residual : y;
}

void expect_every_fusion(const Matrix& matrix, const Tensor& weight, Device device, double tolerance) {
  const std::int64_t out = weight.size(0), in = weight.size(1);
  for (const int time : {1, 2, 9}) {
    const Tensor x = random_tensor({time, in}, 1, device);
    const Tensor norm = random_tensor({in}, 2, device), bias = random_tensor({out}, 3, device);
    std::vector<Fusion> fusions = {
        {}, {.norm = norm, .eps = 0.1F}, {.bias = bias, .residual = random_tensor({time, out}, 4, device)}};
    fusions.push_back({.bias = bias, .gelu = true, .residual = random_tensor({time, out}, 4, device)});
    if (out % 2 == 0) {
      fusions.push_back(
          {.norm = norm, .bias = bias, .gated = true, .residual = random_tensor({time, out / 2}, 5, device)});
    }
    for (std::size_t i = 0; i < fusions.size(); ++i) {
      EXPECT_TRUE(is_close(linear(x, matrix, fusions[i]), composed(x, weight, fusions[i]), tolerance))
          << to_string(device) << ": [" << time << ", " << in << "] to " << out << ", fusion " << i;
    }
  }
}

TEST(Linear, DenseMatchesItsPlainTwin) {
  for (const Device device : available_devices()) {
    for (const Shape& shape : std::vector<Shape>{{37, 20}, {33, 48}, {70, 1024}, {46, 3080}, {24, 6144}, {18, 12288}}) {
      for (const DType dtype : {DType::f32, DType::bf16, DType::f16}) {
        const Tensor weight = cast(random_tensor(shape, 6) * 0.05F, dtype);
        expect_every_fusion(Matrix(weight, device), weight, device, 2e-5);
      }
    }
  }
}

TEST(Linear, KeepsBf16ActivationsInBf16) {
  for (const Device device : available_devices()) {
    const Tensor weight = cast(random_tensor({48, 64}, 6) * 0.2F, DType::bf16);
    const Tensor bias = cast(random_tensor({48}, 3, device), DType::bf16);
    for (const int time : {1, 9}) {
      const Tensor x = cast(random_tensor({time, 64}, 1, device), DType::bf16);
      for (const Fusion& fusion : {Fusion{}, {.bias = bias}, {.gelu = true}, {.bias = bias, .gelu = true}}) {
        const Tensor y = linear(x, Matrix(weight, device), fusion);
        EXPECT_EQ(y.dtype(), DType::bf16);
        EXPECT_TRUE(is_close(y, composed(cast(x, DType::f32), weight, fusion), 8e-3));
      }
    }
  }
}

TEST(Linear, QuantizedMatchesItsPlainTwin) {
  for (const Device device : available_devices()) {
    for (const Shape& shape : std::vector<Shape>{{33, 64}, {70, 576}, {46, 3072}}) {
      for (const int bits : {8, 4}) {
        const Quantized weight = quantize(random_tensor(shape, 7) * 0.05F, bits);
        // A CPU rounds each activation by up to 1/254 of its group's largest.
        expect_every_fusion(Matrix(weight, device), dequantize(weight), device, device == kHost ? 3e-2 : 2e-5);
      }
    }
  }
}

// A head gate, and a feed-forward's widest input, on more rows than a CPU stages at once.
TEST(Linear, QuantizedServesVideosShapesAndTypes) {
  for (const Device device : available_devices()) {
    for (const auto& [time, out, in] : {std::tuple(401, 32, 256), {70, 2, 16384}}) {
      for (const auto& [bits, dtype] :
           {std::pair(8, DType::f32), {4, DType::f32}, {8, DType::bf16}, {4, DType::bf16}}) {
        const Quantized weight = quantize(random_tensor({out, in}, 7) * 0.05F, bits);
        const Tensor x = cast(random_tensor({time, in}, 1, device), dtype);
        const Fusion fusion = {.bias = cast(random_tensor({out}, 3, device), dtype), .gelu = true};
        const Tensor y = linear(x, Matrix(weight, device), fusion);
        EXPECT_EQ(y.dtype(), dtype);
        EXPECT_TRUE(is_close(y, composed(cast(x, DType::f32), dequantize(weight), fusion), 3e-2));
      }
    }
  }
}

TEST(Linear, TakesAViewThatIsNeitherContiguousNorAligned) {
  for (const Device device : available_devices()) {
    const Tensor weight = random_tensor({8, 16}, 8);
    for (const int time : {1, 2}) {
      const Tensor x = slice(random_tensor({time, 20}, 9, device), 1, 1, 17);
      EXPECT_TRUE(is_close(linear(x, Matrix(weight, device)), composed(x, weight, {}), 1e-5));
    }
  }
}

TEST(Linear, RefusesAnInputOfAnotherWidth) {
  EXPECT_ANY_THROW(linear(random_tensor({1, 15}, 1), Matrix(random_tensor({8, 16}, 2), kHost)));
}

TEST(Dequantize, ReadsTheFirstCodeFromTheLowestBits) {
  std::vector<std::uint32_t> words(16);
  words[0] = 0xF0000021;
  const auto bf16 = [](float value) { return cast(from_floats({&value, 1}, {1, 1}, kHost), DType::bf16); };
  const auto values = [&](int bits) {
    return to_floats(dequantize({borrow(words.data(), DType::u32, {1, 2 * bits}, nullptr), bf16(0.5), bf16(-1), bits}));
  };
  EXPECT_EQ(values(4)[0], -0.5);
  EXPECT_EQ(values(4)[1], 0);
  EXPECT_EQ(values(4)[7], 6.5);
  EXPECT_EQ(values(8)[0], 15.5);
  EXPECT_EQ(values(8)[3], 119);
}

TEST(Conv1d, MatchesOneProductForEachTap) {
  constexpr int kTime = 50, kIn = 6, kOut = 19, kTaps = 4;
  const Tensor weight = random_tensor({kOut, kTaps, kIn}, 10);
  for (const Device device : available_devices()) {
    for (const Window window :
         {Window{}, Window{.dilation = 3, .pad_before = 9}, Window{.stride = 4, .pad_after = 2}}) {
      const Tensor x = random_tensor({kTime, kIn}, 11, device), bias = random_tensor({kOut}, 12, device);
      const Tensor padded = pad(maximum(x, 0) + minimum(x, 0) * 0.1F, 0, window.pad_before, window.pad_after);
      Tensor expected = bias;
      for (int tap = 0; tap < kTaps; ++tap) {
        std::vector<int> steps;
        for (int t = 0; t + window.dilation * (kTaps - 1) < padded.size(0); t += window.stride) {
          steps.push_back(t + tap * window.dilation);
        }
        expected = expected + composed(take_rows(padded, from_ints(steps, device)),
                                       reshape(slice(weight, 1, tap, tap + 1), {kOut, kIn}), {});
      }
      EXPECT_TRUE(
          is_close(conv1d(x, Matrix(weight, device), window, {.input_slope = 0.1F, .bias = bias}), expected, 1e-5));
    }
  }
}

}  // namespace
}  // namespace kinevox
