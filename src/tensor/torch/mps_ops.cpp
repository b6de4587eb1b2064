#include "tensor/torch/mps_ops.h"

#include <ATen/ops/_convert_weight_to_int4pack.h>
#include <ATen/ops/_weight_int4pack_mm.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/stack.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "request/device_traits.h"

namespace kinevox::mps {
namespace {

// On M1 and M2, a sum of 32,767 terms or more takes in what lies after its operands. LTX's text projection has 188,160.
constexpr std::int64_t kMostTerms = 16384;

at::Tensor floats(const at::Tensor& x) { return x.to(at::kFloat).contiguous(); }

}  // namespace

at::Tensor matmul(const at::Tensor& a, const at::Tensor& b) {
  if (a.size(-1) <= kMostTerms) return a.contiguous().matmul(b.contiguous());
  at::Tensor sum;
  for (std::int64_t begin = 0; begin < a.size(-1); begin += kMostTerms) {
    const auto run = [&](const at::Tensor& x, int axis) {
      return x.slice(axis, begin, begin + kMostTerms).contiguous();
    };
    const at::Tensor part = run(a, -1).matmul(run(b, -2)).to(at::kFloat);
    sum = sum.defined() ? sum.add_(part) : part;
  }
  return sum.to(a.scalar_type());
}

at::Tensor attention(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v, const at::Tensor& hidden,
                     double scale) {
  const std::int64_t group = q.size(0) / k.size(0);
  const std::int64_t keys = k.size(1);
  const std::int64_t dim = q.size(2);
  const std::int64_t rows = std::clamp<std::int64_t>(kMetalMostScores / (group * keys), 1, q.size(1));
  const std::int64_t heads = std::max<std::int64_t>(kMetalMostScores / (group * keys * rows), 1);

  const at::Tensor out = q.new_empty({q.size(1), q.size(0), dim});
  for (std::int64_t head = 0; head < k.size(0); head += heads) {
    const at::Tensor some_keys = floats(k.slice(0, head, head + heads).transpose(1, 2));
    const at::Tensor values = floats(v.slice(0, head, head + heads));
    const std::int64_t count = values.size(0);
    for (std::int64_t row = 0; row < q.size(1); row += rows) {
      // The heads that share keys are stacked as more queries.
      const at::Tensor queries = floats(q.narrow(0, head * group, count * group).slice(1, row, row + rows));
      const std::int64_t length = queries.size(1);
      at::Tensor scores = queries.mul(scale).view({count, -1, dim}).bmm(some_keys);
      if (hidden.defined()) {
        scores = scores.view({-1, length, keys}).masked_fill(hidden.narrow(0, row, length), -INFINITY).view_as(scores);
      }
      scores = scores.softmax(-1);
      const at::Tensor mixed = mps::matmul(scores, values).view_as(queries).to(q.scalar_type());
      out.narrow(0, row, length).narrow(1, head * group, count * group).copy_(mixed.transpose(0, 1));
    }
  }
  return out.flatten(1);
}

// Tensors do not change, so all that shares the position's memory is read once. The weak pointer keeps the address of
// that storage from being given to another.
int read_position(const at::Tensor& position) {
  thread_local std::optional<c10::weak_intrusive_ptr<c10::StorageImpl>> known;
  thread_local std::vector<int> values;
  const at::Storage& storage = position.storage();
  if (!known || known->_unsafe_get_target() != storage.unsafeGetStorageImpl()) {
    values = to_ints(wrap(position.as_strided({static_cast<std::int64_t>(storage.nbytes() / sizeof(int))}, {1}, 0)));
    known = storage.getWeakStorageImpl();
  }
  return values.at(position.storage_offset());
}

void Weights::lay_out_for_floats() const {
  if (dense_.defined()) dense_ = dense_.to(at::kFloat);
  if (!packed_.codes) return;
  if (packed_.scales.size(0) % 16 != 0) {  // The kernel takes whole tiles of outputs.
    dense_ = unwrap(dequantize(packed_));
    packed_ = {};
    return;
  }
  // A code counts from the lowest bits in MLX's format. The kernel's first is in the highest, and it subtracts 8.
  const at::Tensor bytes = unwrap(packed_.codes).view(at::kByte);
  at::Tensor first = bytes.bitwise_and(15);
  at::Tensor second = bytes.bitwise_right_shift(4);
  at::Tensor scales = floats(unwrap(packed_.scales));
  at::Tensor biases = floats(unwrap(packed_.biases));
  const bool stacked = packed_.bits == 8;
  if (stacked) {
    const at::Tensor codes = at::cat({first, second}).view({2 * bytes.size(0), -1, 2});
    first = codes.select(2, 0).contiguous();
    second = codes.select(2, 1).contiguous();
    scales = at::cat({scales, scales.mul(16)});
    biases = at::cat({biases.new_zeros(biases.sizes()), biases});
  }
  nibbles_ = {.codes = at::_convert_weight_to_int4pack(first.mul(16).add_(second), /*innerKTiles=*/2),
              .ranges = at::stack({scales, biases.add(scales, 8)}, 2).transpose(0, 1).contiguous(),
              .stacked = stacked};
  packed_ = {};
}

at::Tensor Weights::operator()(const at::Tensor& x, const at::Tensor& bias) const {
  if (x.scalar_type() == at::kFloat) lay_out_for_floats();
  at::Tensor y;
  if (nibbles_.codes.defined()) {
    // The kernel reads four inputs at once.
    const at::Tensor input = x.storage_offset() % 4 == 0 ? floats(x) : floats(x).clone();
    y = at::_weight_int4pack_mm(input, nibbles_.codes, Quantized::kGroupSize, nibbles_.ranges);
    if (const std::int64_t half = y.size(1) / 2; nibbles_.stacked)
      y = y.narrow(1, 0, half).add(y.narrow(1, half, half));
    y = y.to(x.scalar_type());
  } else {
    const at::Tensor weight = (dense_.defined() ? dense_ : unwrap(dequantize(packed_))).to(x.scalar_type());
    if (x.size(1) <= kMostTerms) return at::linear(x.contiguous(), weight, bias);
    y = mps::matmul(x, weight.t());
  }
  return bias.defined() ? y.add_(bias) : y;
}

}  // namespace kinevox::mps
