// What bounds a file's way from the page cache to a GPU: the bus, the reading, and both together as the engine does
// them. It prints each one's bytes a second as JSON: the better of two runs.
//
// usage: bench-upload FILE
#include <cuda_runtime.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/files.h"
#include "base/stopwatch.h"
#include "bench/driver.h"

namespace kinevox {
namespace {

constexpr std::int64_t kMiB = 1 << 20;
constexpr std::int64_t kPinnedBytes = 512 * kMiB, kMostBytes = 4096 * kMiB;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

class Probe {
 public:
  explicit Probe(const std::filesystem::path& path)
      : file_(open_file(path, O_RDONLY)),
        bytes_(std::min<std::int64_t>(kMostBytes, std::filesystem::file_size(path)) / kPinnedBytes * kPinnedBytes) {
    check(cudaMalloc(&gpu_, bytes_));
    check(cudaMallocHost(&pinned_, kPinnedBytes));
  }

  double pinned() const {
    return rate([&] {
      for (std::int64_t at = 0; at < bytes_; at += kPinnedBytes)
        check(cudaMemcpy(gpu_ + at, pinned_, kPinnedBytes, cudaMemcpyDefault));
    });
  }

  // Each thread reads one piece while its last crosses the bus, or with no `send`, does nothing else.
  double in_pieces(std::int64_t piece, bool send) const {
    const int threads = std::min(16, static_cast<int>(std::thread::hardware_concurrency()));
    return rate([&] {
      std::atomic<std::int64_t> next = 0;
      const auto work = [&](std::byte* chunks) {
        for (std::int64_t turn = 0, at = 0; (at = next.fetch_add(piece)) < bytes_; turn ^= 1) {
          std::byte* chunk = chunks + turn * piece;
          if (::pread(file_.get(), chunk, piece, at) != piece) throw std::runtime_error("a read fell short");
          if (!send) continue;
          check(cudaStreamSynchronize(cudaStreamPerThread));
          check(cudaMemcpyAsync(gpu_ + at, chunk, piece, cudaMemcpyHostToDevice, cudaStreamPerThread));
        }
        if (send) check(cudaStreamSynchronize(cudaStreamPerThread));
      };
      std::vector<std::future<void>> workers(threads);
      for (int i = 0; i < threads; ++i) workers[i] = std::async(std::launch::async, work, pinned_ + 2 * piece * i);
      for (std::future<void>& worker : workers) worker.get();
    });
  }

 private:
  double rate(const std::function<void()>& work) const {
    double best = 0;
    for (int run = 0; run < 2; ++run) {
      const Stopwatch watch;
      work();
      best = std::max(best, static_cast<double>(bytes_) / watch.seconds());
    }
    return best;
  }

  Descriptor file_;
  std::int64_t bytes_;
  std::byte* gpu_ = nullptr;
  std::byte* pinned_ = nullptr;
};

void run(const std::vector<std::string>& arguments) {
  const Probe probe(arguments.at(0));
  nlohmann::ordered_json rates;
  rates["a pinned copy"] = probe.pinned();
  rates["reading alone"] = probe.in_pieces(4 * kMiB, /*send=*/false);
  for (const int kibibytes : {256, 1024, 2048, 4096, 8192}) {
    rates[fmt::format("reading and sending, {} KiB at a time", kibibytes)] =
        probe.in_pieces(kibibytes * kMiB / 1024, /*send=*/true);
  }
  fmt::print("{}\n", rates.dump());
}

}  // namespace
}  // namespace kinevox

int main(int argc, char** argv) { return kinevox::run_driver(kinevox::run, argc, argv); }
