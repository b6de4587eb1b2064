#include "weights/block_stack.h"

#include <gmock/gmock.h>

#include <stdexcept>

#include "nn/linear.h"
#include "request/device_traits.h"
#include "support/checkpoint.h"
#include "support/formula.h"
#include "support/scratch.h"
#include "tensor/ops.h"

namespace kinevox {
namespace {

constexpr int kStackBlocks = 11;  // So that "blocks.1" is a prefix of "blocks.10".
constexpr int kWidth = 64;

struct Block {
  Block(const Weights& w, int /*index*/)
      : layer(w / "layer", {.in = kWidth, .out = kWidth, .bias = true}), table(w.tensor("table", {1})) {}

  Tensor operator()(const Tensor& x) const { return x + tanh(layer(x)) * table; }

  Linear layer;
  Tensor table;
};

std::map<std::string, Tensor> block_tensors() {
  std::map<std::string, Tensor> tensors;
  for (int i = 0; i < kStackBlocks; ++i) {
    const std::string name = "blocks." + std::to_string(i);
    tensors[name + ".layer.weight"] = cast(random_tensor({kWidth, kWidth}, i) * 0.1F, DType::bf16);
    tensors[name + ".layer.bias"] = cast(random_tensor({kWidth}, 100 + i), DType::bf16);
    tensors[name + ".table"] = random_tensor({1}, 200 + i);
  }
  return tensors;
}

BlockStack<Block> load(const Weights& w, const Residency& residency, const LoadProgress& progress = {}) {
  return {w / "blocks", kStackBlocks, residency, [](const Weights& place, int i) { return Block(place, i); }, progress};
}

// Throws at the block `cancel_at`.
std::vector<float> run(const BlockStack<Block>& stack, Tensor x, int cancel_at = -1) {
  stack.for_each([&](const Block& block, int index) {
    x = block(x);
    if (index == cancel_at) throw std::runtime_error("cancelled");
  });
  return to_floats(x);
}

TEST(BlockStack, GivesTheSameBitsWhereverItsBlocksLive) {
  for (const auto [device, dtype] : settings()) {
    const Weights w = weights_of(block_tensors(), device).with(dtype);
    for (const int tokens : {1, 300}) {
      const Tensor x = cast(random_tensor({tokens, kWidth}, 1, device), dtype);
      Tensor y = x;
      for (int i = 0; i < kStackBlocks; ++i) y = Block(w / "blocks" / i, i)(y);
      const std::vector<float> expected = to_floats(y);
      for (const Residency residency : {Residency{}, {0}, {3}, {9}, {10}, {.resident = 3, .pinned = false}}) {
        SCOPED_TRACE(testing::Message() << to_string(device) << ", " << residency.resident << " resident");
        const BlockStack<Block> stack = load(w, residency);
        for (int round = 0; round < 3; ++round) EXPECT_EQ(run(stack, x), expected);
        for (const int cancel_at : {0, 3, 9, 10}) {
          EXPECT_THROW(run(stack, x, cancel_at), std::runtime_error);
          EXPECT_EQ(run(stack, x), expected);
        }
        const bool conveyed = traits_of(device).pins_memory && residency.pinned && residency.resident < kStackBlocks;
        EXPECT_EQ(stack.streaming_rate().bytes > 0, conveyed);
      }
    }
  }
}

TEST(BlockStack, ReportsEachBlockAsItLoads) {
  for (const Device device : available_devices()) {
    std::vector<int> reports;
    load(weights_of(block_tensors(), device), {.resident = 4}, [&](int done, int total) {
      EXPECT_EQ(total, kStackBlocks);
      reports.push_back(done);
    });
    EXPECT_THAT(reports, testing::ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
  }
}

TEST(BlockStack, NamesTheFileAndTheTensorThatAStreamedBlockLacks) {
  for (const Device device : available_devices()) {
    auto tensors = block_tensors();
    tensors.erase("blocks.7.table");
    const auto use = [&] { run(load(weights_of(tensors, device), {.resident = 0}), zeros({3, kWidth}, device)); };
    EXPECT_THAT(error_from(ErrorCode::bad_model, use),
                testing::HasSubstr("checkpoint lacks the tensor blocks.7.table"));
  }
}

}  // namespace
}  // namespace kinevox
