#include "random_weights.h"

#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "base/random.h"
#include "tensor/ops.h"

namespace kinevox {
namespace {

constexpr std::int64_t kPeriod = 1'000'003;  // A prime, so that no two rows of a matrix are equal.

class RandomWeights : public WeightSource {
 public:
  explicit RandomWeights(std::shared_ptr<const WeightSource> layout) : layout_(std::move(layout)) {}

  std::string file() const override { return layout_->file(); }
  std::vector<std::string> names() const override { return layout_->names(); }
  std::optional<Shape> shape(const std::string& name) const override { return layout_->shape(name); }
  std::optional<std::string> metadata(const std::string& key) const override { return layout_->metadata(key); }

  Tensor read(const std::string& name) const override {
    const Shape sizes = shape(name).value_or(Shape{});
    const bool is_gain = sizes.size() == 1 && (name.ends_with("weight") || name.ends_with("std-of-means"));
    Tensor& made = made_[{sizes, is_gain}];
    if (made) return made;
    const std::int64_t count = std::reduce(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies());
    const std::int64_t inputs = sizes.size() > 1 ? count / sizes[0] : 100;
    const Tensor period = cast(noise_ * (1 / std::sqrt(static_cast<float>(inputs))) + (is_gain ? 1 : 0), DType::bf16);
    const Tensor repeated = reshape(broadcast(period, {count / kPeriod + 1, kPeriod}), {-1});
    return made = reshape(slice(repeated, 0, 0, count), sizes);
  }

 private:
  std::shared_ptr<const WeightSource> layout_;
  Tensor noise_ = from_floats(Random(0).normal(kPeriod), {1, kPeriod}, kHost);
  mutable std::map<std::pair<Shape, bool>, Tensor> made_;
};

}  // namespace

std::shared_ptr<const WeightSource> random_weights(std::shared_ptr<const WeightSource> layout) {
  return std::make_shared<RandomWeights>(std::move(layout));
}

}  // namespace kinevox
