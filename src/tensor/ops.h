// Plain operations. Shapes broadcast as in NumPy, and a negative axis counts from the last. Arithmetic on a bf16
// tensor and a float32 one gives float32.
#pragma once

#include <vector>

#include "tensor/tensor.h"

namespace kinevox {

// Shape. One entry of `shape` may be -1.
Tensor reshape(const Tensor& x, const Shape& shape);
Tensor transpose(const Tensor& x, int a, int b);
Tensor permute(const Tensor& x, const std::vector<std::int64_t>& axes);  // Axis i of the result is axes[i] of x.
Tensor broadcast(const Tensor& x, const Shape& shape);
Tensor repeat(const Tensor& x, int axis, std::int64_t times);  // Each entry in turn: a a b b.
Tensor slice(const Tensor& x, int axis, std::int64_t begin, std::int64_t end);
inline Tensor row(const Tensor& x, std::int64_t index) { return slice(x, 0, index, index + 1); }  // Keeps the axis.
Tensor concat(const std::vector<Tensor>& parts, int axis);
Tensor flip(const Tensor& x, int axis);

// The same values in memory of their own, so that a small slice does not keep a large tensor alive.
Tensor compact(const Tensor& x);

enum class Padding { zeros, reflect, replicate };
Tensor pad(const Tensor& x, int axis, std::int64_t before, std::int64_t after, Padding padding = Padding::zeros);

// Rows `ids` [count] of `table` [rows, width], as float32 [count, width]. Both are on one device.
Tensor take_rows(const Tensor& table, const Tensor& ids);

// Arithmetic, element by element.
Tensor operator+(const Tensor& a, const Tensor& b);
Tensor operator-(const Tensor& a, const Tensor& b);
Tensor operator*(const Tensor& a, const Tensor& b);
Tensor operator/(const Tensor& a, const Tensor& b);
Tensor operator+(const Tensor& a, float b);
Tensor operator*(const Tensor& a, float b);
Tensor maximum(const Tensor& a, float b);
Tensor minimum(const Tensor& a, float b);
Tensor reciprocal(const Tensor& x);
Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor abs(const Tensor& x);
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);

// Activations.
Tensor relu(const Tensor& x);
Tensor leaky_relu(const Tensor& x, float slope);
Tensor elu(const Tensor& x);
Tensor gelu(const Tensor& x);  // The exact form, with erf.
Tensor gelu_tanh(const Tensor& x);
Tensor silu(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor tanh(const Tensor& x);

// x + gain · sin²(frequency · x), with one gain and frequency for each channel of the last axis.
Tensor snake(const Tensor& x, const Tensor& frequency, const Tensor& gain);

// Reductions keep their axis, at size 1.
Tensor sum(const Tensor& x, int axis);
Tensor mean(const Tensor& x, int axis);
Tensor softmax(const Tensor& x, int axis);

// The int32 place of the least value along the last axis, which is dropped.
Tensor argmin(const Tensor& x);

// Whether there is no NaN and no infinity. This waits for the device.
bool all_finite(const Tensor& x);

// Colours in [-1, 1] as u8 in [0, 255], clamped and rounded to the nearest.
Tensor to_pixels(const Tensor& x);

// Over the last axis. A weight or a bias may be absent.
Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, float eps);
Tensor rms_norm(const Tensor& x, const Tensor& weight, float eps);

// [..., m, k] times [..., k, n], for two activations. A product with weights is `linear`.
Tensor matmul(const Tensor& a, const Tensor& b);

// Each channel of x [time, channels] with its own row of `weight` [channels, taps], or all with one [1, taps].
// No padding. `bias` may be absent.
Tensor depthwise_conv1d(const Tensor& x, const Tensor& weight, const Tensor& bias, int dilation, int stride = 1);

}  // namespace kinevox
