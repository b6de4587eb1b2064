// What the torch engine does only on Metal, against what it does on the CPU. Off a Mac, the device is the mock.
#include <gmock/gmock.h>

#include <cmath>

#include "request/device_traits.h"
#include "support/checkpoint.h"
#include "support/parity.h"
#include "tensor/decoding.h"
#include "tensor/engine.h"
#include "tensor/memory.h"
#include "tensor/ops.h"
#include "tensor/replay.h"
#include "tensor/transformer.h"
#include "weights/block_stack.h"

namespace kinevox {
namespace {

constexpr std::int64_t kMiB = 1 << 20;

class Mps : public testing::Test {
 protected:
  void SetUp() override {
    open_device(kMetal);
    reset_peak_memory(kMetal);
    before_ = allocator_memory(kMetal).active;
  }

  std::int64_t held() const { return allocator_memory(kMetal).active - before_; }
  std::int64_t most_held() const { return allocator_memory(kMetal).peak - before_; }

 private:
  std::int64_t before_ = 0;
};

Tensor on_metal(const Tensor& x) { return to_device(x, kMetal); }

TEST_F(Mps, IsTheOneGpuAndRecordsNoSteps) {
  ASSERT_EQ(survey_gpus().gpus.size(), 1);
  EXPECT_EQ(survey_gpus().gpus.front().device, kMetal);
  EXPECT_EQ(survey_gpus().gpus.front().total_bytes, measure_memory().total_bytes);
  EXPECT_EQ(zeros({1}, kMetal).device(), kMetal);
  EXPECT_FALSE(Replay::records_on(kMetal));
}

TEST_F(Mps, ReportsItsMemory) {
  {
    const Tensor x = zeros({16 * kMiB}, kMetal);
    const AllocatorMemory now = allocator_memory(kMetal);
    EXPECT_EQ(held(), 64 * kMiB);
    EXPECT_GE(now.driver, now.active + now.cache);
    EXPECT_GT(now.recommended, now.driver);
    EXPECT_LE(available_memory(kMetal), now.recommended - now.active);
  }
  EXPECT_EQ(held(), 0);
  EXPECT_EQ(most_held(), 64 * kMiB);
  reset_peak_memory(kMetal);
  EXPECT_EQ(most_held(), 0);
}

class MpsWithLimit : public Mps {
 protected:
  static void allow(std::int64_t bytes) {
    release_memory(kMetal);
    limit_memory(kMetal, allocator_memory(kMetal).driver + bytes);
  }
  void TearDown() override { limit_memory(kMetal, std::int64_t{1} << 50); }
};

TEST_F(MpsWithLimit, RunsOutOfMemoryAtIt) {
  allow(64 * kMiB);
  try {
    zeros({32 * kMiB}, kMetal);
    ADD_FAILURE() << "the limit was passed";
  } catch (const std::exception& exception) {
    EXPECT_EQ(as_engine_error(exception).code(), ErrorCode::out_of_memory) << exception.what();
  }
}

// The scores come to 2.1 times the most that are held, and the last piece is short.
TEST_F(MpsWithLimit, AttendsToALongSequenceWithoutHoldingAllScores) {
  const Tensor q = random_tensor({4200, 32}, 1), k = random_tensor({4200, 16}, 2), v = random_tensor({4200, 16}, 3);
  allow(2 * 4 * kMetalMostScores + 128 * kMiB);
  for (const bool causal : {false, true}) {
    const AttentionOptions options{.heads = 4, .causal = causal};
    EXPECT_TRUE(is_close(attention(on_metal(q), on_metal(k), on_metal(v), options), attention(q, k, v, options), 1e-5));
  }
}

TEST_F(Mps, SumsLongProductsInRuns) {
  constexpr int kLong = 40'000;
  const Tensor x = random_tensor({16, kLong}, 1), weight = random_tensor({16, kLong}, 2), bias = random_tensor({16}, 3);
  EXPECT_TRUE(is_close(linear(on_metal(x), Matrix(weight, kMetal), {.bias = on_metal(bias) * 100}),
                       linear(x, Matrix(weight, kHost), {.bias = bias * 100}), 1e-5));

  const Tensor q = random_tensor({16, 16}, 4), k = transpose(x, 0, 1), v = transpose(weight, 0, 1);
  EXPECT_TRUE(
      is_close(attention(on_metal(q), on_metal(k), on_metal(v), {.heads = 1}), attention(q, k, v, {.heads = 1}), 1e-5));
}

TEST_F(Mps, DecodesAcrossTheStepsInWhichItReadsThePast) {
  const Tensor qkv = random_tensor({600, 32}, 1);
  for (const int window : {0, 70}) {
    const auto decode = [&](Device device) {
      const AttentionSpec spec{.frequencies = sigmoid(random_tensor({4}, 2, device)), .window = window};
      const auto poison = [&] { return zeros({1, 600, 8}, device) + NAN; };
      KeysAndValues past{poison(), poison()};
      const std::vector<int> cuts = {0, 255, 256, 257, 325, 326, 599, 600};
      const Tensor starts = from_ints(cuts, device);
      std::vector<Tensor> pieces;
      for (int i = 0; i + 1 < std::ssize(cuts); ++i) {
        const Tensor piece = to_device(slice(qkv, 0, cuts[i], cuts[i + 1]), device);
        pieces.push_back(causal_attention(piece, slice(starts, 0, i, i + 1), past, spec));
      }
      return concat(pieces, 0);
    };
    EXPECT_TRUE(is_close(decode(kMetal), decode(kHost), 1e-4)) << "a window of " << window;
  }
}

TEST_F(Mps, MultipliesByQuantisedWeightsAndKeepsThemSmall) {
  constexpr std::int64_t kOut = 512, kIn = 1024;
  const Tensor x = slice(random_tensor({1, kIn + 1}, 1), 1, 1, kIn + 1);
  const Tensor bias = random_tensor({kOut}, 2);
  for (const int bits : {8, 4}) {
    const Quantized weight = quantize(random_tensor({kOut, kIn}, 3) * 0.05F, bits);
    const Tensor expected = linear(x, Matrix(dequantize(weight), kHost), {.bias = bias});
    const Matrix matrix(weight, kMetal);
    for (const DType dtype : {DType::bf16, DType::f32, DType::f32, DType::bf16}) {
      const Tensor unaligned = slice(cast(on_metal(pad(x, 1, 1, 0)), dtype), 1, 1, kIn + 1);
      const Tensor y = linear(unaligned, matrix, {.bias = on_metal(bias)});
      EXPECT_EQ(y.dtype(), dtype);
      EXPECT_TRUE(is_close(y, expected, dtype == DType::f32 ? 2e-5 : 1e-2)) << bits << " bits";
    }
    EXPECT_LE(held(), kOut * kIn * bits / 8 * 5 / 4);
  }
}

// Counts the tensors that are read from it.
class CountedSource : public WeightSource {
 public:
  explicit CountedSource(std::shared_ptr<const WeightSource> source) : source_(std::move(source)) {}

  std::string file() const override { return source_->file(); }
  std::vector<std::string> names() const override { return source_->names(); }
  std::optional<Shape> shape(const std::string& name) const override { return source_->shape(name); }
  Tensor read(const std::string& name) const override {
    ++reads;
    return source_->read(name);
  }

  mutable int reads = 0;

 private:
  std::shared_ptr<const WeightSource> source_;
};

TEST_F(Mps, StreamsEachBlockThroughMemoryOneAhead) {
  constexpr int kBlocks = 5;
  std::map<std::string, Tensor> tensors;
  for (int i = 0; i < kBlocks; ++i) {
    for (const char* name : {".a", ".b"}) tensors[std::to_string(i) + name] = zeros({kMiB / 4}, kHost) + i;
  }
  const auto file = std::make_shared<CountedSource>(in_memory("checkpoint", tensors));
  const auto make = [file](const Weights& w, int index) {
    EXPECT_EQ(file->reads, 2 * (index + 1)) << "all of this block has been read, and none of the next";
    return std::pair(w.tensor("a", {kMiB / 4}), w.tensor("b", {kMiB / 4}));
  };
  const BlockStack<std::pair<Tensor, Tensor>> stack({file, kMetal}, kBlocks, {.resident = 0, .pinned = true}, make);
  stack.for_each([](const auto& block, int index) { EXPECT_EQ(to_floats(block.second).back(), index); });
  EXPECT_EQ(file->reads, 2 * kBlocks);
  EXPECT_EQ(most_held(), 2 * kMiB);
  EXPECT_EQ(stack.streaming_rate().bytes, 0);
}

}  // namespace
}  // namespace kinevox
