#include "weights/torch_view.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace kinevox {
namespace {

using Kind = PickleValue::Kind;

constexpr std::size_t kMostAxes = 8;

std::int64_t element_bytes(DType dtype) { return dtype == DType::f32 ? 4 : 2; }

// A pickle's integers have 32 bits, so the product of two counts cannot overflow.
bool is_count(const PickleValue* value) { return value->kind == Kind::integer && value->integer >= 0; }

std::optional<Shape> counts_in(const PickleValue& tuple) {
  if (tuple.kind != Kind::tuple || tuple.items.size() > kMostAxes || !std::ranges::all_of(tuple.items, is_count)) {
    return std::nullopt;
  }
  Shape counts(tuple.items.size());
  std::ranges::transform(tuple.items, counts.begin(), &PickleValue::integer);
  return counts;
}

std::optional<DType> dtype_of(const PickleValue& type) {
  if (type.kind != Kind::global) return std::nullopt;
  if (type.text == kBFloat16Storage) return DType::bf16;
  if (type.text == kHalfStorage) return DType::f16;
  if (type.text == kFloatStorage) return DType::f32;
  return std::nullopt;
}

}  // namespace

std::optional<TorchView> TorchView::parse(const PickleValue& arguments, const FindStorage& find_storage) {
  return arguments.items.empty() ? std::nullopt : parse(arguments, *arguments.items.front(), find_storage);
}

std::optional<TorchView> TorchView::parse(const PickleValue& arguments, const PickleValue& storage_id,
                                          const FindStorage& find_storage) {
  // Storage, offset, shape, strides, requires_grad and hooks. A seventh would say that the values are negated.
  const auto& given = arguments.items;
  if (given.size() != 6 || storage_id.kind != Kind::persistent_id || !is_count(given[1])) return std::nullopt;
  // "storage", type, key, device and elements. The older format adds None, for a view that it no longer makes.
  const auto& id = storage_id.arguments->items;
  const bool is_whole = id.size() == 5 || (id.size() == 6 && id[5]->kind == Kind::none);
  if (!is_whole || id[0]->text != "storage" || id[2]->kind != Kind::text || !is_count(id[4])) return std::nullopt;

  const std::optional<DType> dtype = dtype_of(*id[1]);
  const std::optional<std::string_view> storage = find_storage(id[2]->text);
  const std::optional<Shape> shape = counts_in(*given[2]);
  const std::optional<Shape> strides = counts_in(*given[3]);
  if (!dtype || !storage || !shape || !strides || shape->size() != strides->size()) return std::nullopt;

  TorchView view;
  view.storage_ = *storage;
  view.dtype_ = *dtype;
  view.offset_ = given[1]->integer;
  view.shape_ = *shape;
  view.strides_ = *strides;
  const std::int64_t elements = id[4]->integer;
  if (elements * element_bytes(*dtype) != std::ssize(*storage) || !view.fits(elements)) return std::nullopt;
  return view;
}

bool TorchView::fits(std::int64_t elements) const {
  const bool empty = std::ranges::count(shape_, 0) > 0;
  std::int64_t count = 1;
  std::int64_t last = offset_;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    // With strides of 0, a few bytes could otherwise stand for any amount of memory.
    count *= std::max<std::int64_t>(shape_[axis], 1);
    if (count > (empty ? std::int64_t{1} << 31 : elements)) return false;
    last += (shape_[axis] - 1) * strides_[axis];
  }
  return empty || last < elements;
}

Tensor TorchView::contiguous() const {
  const std::int64_t bytes = element_bytes(dtype_);
  const std::int64_t count = std::accumulate(shape_.begin(), shape_.end(), std::int64_t{1}, std::multiplies());
  const auto copy = std::make_shared<std::vector<char>>(count * bytes);

  // The last axes, as far as they are contiguous, are copied as one run.
  std::size_t axes = shape_.size();
  std::int64_t run = 1;
  while (axes > 0 && strides_[axes - 1] == run) run *= shape_[--axes];

  for (std::int64_t to = 0; to < count; to += run) {
    std::int64_t from = offset_;
    std::int64_t position = to / run;
    for (std::size_t axis = axes; axis-- > 0; position /= shape_[axis]) {
      from += position % shape_[axis] * strides_[axis];
    }
    std::memcpy(copy->data() + to * bytes, storage_.data() + from * bytes, run * bytes);
  }
  return borrow(copy->data(), dtype_, shape_, copy);
}

}  // namespace kinevox
