// How fast the CPU kernels read weights, beside how fast this machine can read memory at all. Prints JSON.
//
// Both go through more memory than any cache holds, on all threads, in turns. Each figure is a median, since the
// bandwidth of a shared machine comes in bursts.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "base/random.h"
#include "tensor/kernels/cpu/product.h"
#include "tensor/kernels/cpu/quantize.h"
#include "tensor/kernels/cpu/threads.h"

namespace kinevox::cpu {
namespace {

constexpr std::size_t kBytes = 1 << 30;
constexpr int kRounds = 21;

// The four products of a layer of Qwen3-TTS 0.6B, as {out, in}.
constexpr std::array<std::array<int, 2>, 4> kLayer = {{{4096, 1024}, {1024, 2048}, {6144, 1024}, {1024, 3072}}};

template <class Work>
double gigabytes_per_second(std::size_t bytes, const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return static_cast<double>(bytes) / 1e9 /
         std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

std::size_t size_of(const Panels& matrix) { return matrix.panel_bytes() * matrix.count(); }

// Touches every cache line and does nothing else, so nothing reads faster. Processors differ in how many streams and
// how much prefetching they like, so the caller tries several.
void read_lines(const std::vector<Panels>& matrices, int streams, int ahead) {
  parallel_for(std::ssize(matrices), /*worth_threads=*/true, [&](std::int64_t index) {
    const Panels& matrix = matrices[index];
    const std::size_t length = size_of(matrix) / streams;
    for (std::size_t at = 0; at < length; at += 64) {
      for (int stream = 0; stream < streams; ++stream) {
        const std::byte* line = matrix.data() + stream * length + at;
        if (ahead > 0) __builtin_prefetch(line + ahead);
        static_cast<void>(*static_cast<const volatile std::byte*>(line));
      }
    }
  });
}

void measure(int bits, std::vector<std::string>& rows) {
  const std::vector<float> values = Random(1).normal(std::size_t{6144} * 1024);
  std::vector<std::uint32_t> codes(values.size() / 4);
  std::vector<Bf16> scales(values.size() / kQuantizationGroup), biases(scales.size());
  PackedWeights packed{codes.data(), scales.data(), biases.data(), bits == 8 ? WeightFormat::q8 : WeightFormat::q4,
                       6144,         1024};
  quantize(values.data(), WeightFormat::f32, packed);

  std::vector<Panels> matrices;
  std::size_t bytes = 0;
  while (bytes < kBytes) {
    for (const auto& [out, in] : kLayer) {
      packed.out = out;
      packed.in = in;
      bytes += size_of(matrices.emplace_back(packed));
    }
  }

  std::vector<const Kernels*> all = supported_kernels();
  if (all.size() > 1) all.pop_back();  // The portable ones are for processors that have no others.
  std::vector<std::vector<double>> rates(all.size());
  std::map<std::pair<int, int>, std::vector<double>> reads;
  std::vector<float> out(6144);
  for (int round = 0; round < kRounds; ++round) {
    for (const int streams : {1, 2, 4}) {
      for (const int ahead : {0, 2048}) {
        reads[{streams, ahead}].push_back(gigabytes_per_second(bytes, [&] { read_lines(matrices, streams, ahead); }));
      }
    }
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Product product{.x = values.data(), .in_time = 1, .out = out.data(), .out_time = 1};
      rates[i].push_back(gigabytes_per_second(bytes, [&] {
        for (const Panels& matrix : matrices) multiply(product, matrix, *all[i]);
      }));
    }
  }
  double limit = 0;
  for (const auto& [way, measured] : reads) limit = std::max(limit, median(measured));
  for (std::size_t i = 0; i < all.size(); ++i) {
    rows.push_back(fmt::format(R"({{"kernels": "{}", "bits": {}, "threads": {}, "rate": {}, "limit": {}}})",
                               all[i]->name, bits, thread_count(), median(rates[i]), limit));
  }
}

}  // namespace
}  // namespace kinevox::cpu

int main() {
  std::vector<std::string> rows;
  for (const int bits : {8, 4}) kinevox::cpu::measure(bits, rows);
  fmt::print("[{}]\n", fmt::join(rows, ", "));
}
