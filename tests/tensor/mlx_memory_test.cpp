// What a lazy engine could get wrong without changing any result, seen in its allocator's figures.
#include <gtest/gtest.h>

#include <vector>

#include "base/memory.h"
#include "tensor/decoding.h"
#include "tensor/engine.h"
#include "tensor/matrix.h"
#include "tensor/memory.h"
#include "tensor/ops.h"

namespace kinevox {
namespace {

constexpr std::int64_t kMiB = 1 << 20;

class MlxMemory : public testing::Test {
 protected:
  MlxMemory() { open_device(device); }

  // The most that `work` holds beyond what was there before it.
  std::int64_t peak_of(const auto& work) const {
    release_memory(device);
    reset_peak_memory(device);
    const std::int64_t before = allocator_memory(device).active;
    work();
    synchronize(device);
    return allocator_memory(device).peak - before;
  }

  const Device device = survey_gpus().gpus.empty() ? kHost : survey_gpus().gpus.front().device;
};

TEST_F(MlxMemory, ACacheIsWrittenInPlace) {
  const Shape shape = {4, 16384, 64};  // 16 MiB
  KeysAndValues past{uninitialized(shape, device), uninitialized(shape, device), /*sequences=*/2};
  const AttentionSpec spec{.frequencies = zeros({32}, device) + 1};
  const auto decode = [&] {
    for (int position = 0; position < 20; ++position) {
      const Tensor starts = from_ints(std::vector{position, position}, device);
      causal_attention(zeros({2, 6 * 64}, device), starts, past, spec);
      synchronize(device);
    }
  };
  EXPECT_LT(peak_of(decode), kMiB);
}

TEST_F(MlxMemory, StreamedWeightsAreLetGoBeforeAnyResultIsRead) {
  const std::vector<float> file(2048 * 2048);  // 16 MiB
  Tensor x = zeros({1, 2048}, device);
  const auto stream = [&] {
    for (int block = 0; block < 60; ++block) {
      x = linear(x, Matrix(borrow(file.data(), DType::f32, {2048, 2048}, nullptr), device));
    }
  };
  EXPECT_LT(peak_of(stream), 400 * kMiB);
}

TEST_F(MlxMemory, RowsOfAMappedTableAreTakenWithoutCopyingIt) {
  std::vector<float> file(4096 * 1024);
  file[7 * 1024 + 5] = 3;
  const Tensor table = borrow(file.data(), DType::f32, {4096, 1024}, nullptr);
  const auto look_up = [&] {
    EXPECT_EQ(to_floats(take_rows(table, from_ints(std::vector{9, 7}, kHost)))[1024 + 5], 3);
  };
  EXPECT_LT(peak_of(look_up), kMiB);
  EXPECT_ANY_THROW(take_rows(table, from_ints(std::vector{4096}, kHost)));
}

TEST_F(MlxMemory, TheCacheOfFreedBuffersIsBounded) {
  const std::int64_t bound = std::min(measure_memory().total_bytes / 16, 4096 * kMiB);
  for (int size = 1; size <= 12; ++size) uninitialized({size, 64 * kMiB}, device);  // 20 GiB, never touched.
  uninitialized({1}, device);  // Metal's allocator trims its cache as it allocates.
  EXPECT_LE(allocator_memory(device).cache, bound);
  EXPECT_GT(allocator_memory(device).cache, 0);
  release_memory(device);
  EXPECT_EQ(allocator_memory(device).cache, 0);
}

}  // namespace
}  // namespace kinevox
