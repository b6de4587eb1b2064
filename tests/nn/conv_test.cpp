// The layouts and paddings of the convolution layers. The models' parity tests cover the other layers.
#include "nn/conv.h"

#include "support/checkpoint.h"
#include "support/parity.h"
#include "tensor/ops.h"

namespace kinevox {
namespace {

TEST(Conv1d, ReadsPyTorchsLayoutAndMlxs) {
  const Tensor weight = random_tensor({4, 3, 5}, 1), x = random_tensor({9, 3}, 2);
  const ConvSpec spec{.in = 3, .out = 4, .taps = 5, .bias = false};
  const Tensor expected = conv1d(x, Matrix(transpose(weight, 1, 2), kHost), {.pad_before = 2, .pad_after = 2});
  for (const Tensor& stored : {weight, transpose(weight, 1, 2)}) {
    EXPECT_TRUE(is_close(Conv1d(weights_of({{"weight", stored}}), spec).centred(x), expected, 0));
  }
}

TEST(ConvTranspose1d, ScattersEachStepOverItsTaps) {
  constexpr int kTime = 7, kIn = 3, kOut = 2;
  for (const Device device : available_devices()) {
    for (const auto& [taps, stride] : {std::pair{2, 2}, {8, 4}, {7, 3}, {10, 5}}) {
      const Tensor weight = random_tensor({kIn, kOut, taps}, 3), bias = random_tensor({kOut}, 4);
      const Tensor x = random_tensor({kTime, kIn}, 5);
      Tensor whole = bias;
      for (int t = 0; t < kTime; ++t) {
        const Tensor spread = reshape(matmul(slice(x, 0, t, t + 1), reshape(weight, {kIn, -1})), {kOut, taps});
        whole = whole + pad(transpose(spread, 0, 1), 0, t * stride, (kTime - 1 - t) * stride);
      }
      const ConvTranspose1d conv(weights_of({{"weight", weight}, {"bias", bias}}, device),
                                 {.in = kIn, .out = kOut, .taps = taps, .stride = stride});
      const int trimmed = (taps - stride) / 2;
      EXPECT_TRUE(
          is_close(conv.centred(to_device(x, device)), slice(whole, 0, trimmed, trimmed + kTime * stride), 1e-6));

      ConvHistory history;
      std::vector<Tensor> pieces;
      for (const auto& [begin, end] : {std::pair{0, 1}, {1, 2}, {2, kTime}}) {
        pieces.push_back(conv(history.extend(to_device(slice(x, 0, begin, end), device), conv.reach())));
      }
      EXPECT_TRUE(is_close(concat(pieces, 0), slice(whole, 0, 0, kTime * stride), 1e-6));
    }
  }
}

}  // namespace
}  // namespace kinevox
