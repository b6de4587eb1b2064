// The driver copies from ordinary memory with one thread, which also takes a mapped file's page faults. Here each of
// many threads reads a piece into one small pinned chunk while its other chunk crosses the bus. No thread waits for
// another, or for the end of a tensor.
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAFunctions.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "tensor/torch/cuda_streaming.h"

namespace kinevox {
namespace {

// Each copy costs the bus over 10 µs whatever its size, and chunks that are too large fall out of the processor's
// cache.
constexpr std::int64_t kLeastPieceBytes = 512 << 10, kChunkBytes = 2 << 20;
constexpr int kMostThreads = 16;

// One call's copies. It ends with its last piece.
class Order {
 public:
  Order() = default;
  Order(const Order&) = delete;
  Order& operator=(const Order&) = delete;
  ~Order() { failure_ ? done_.set_exception(failure_) : done_.set_value(); }

  std::future<void> future() { return done_.get_future(); }

  void attempt(const auto& step) {
    try {
      step();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      failure_ = std::current_exception();
    }
  }

 private:
  std::promise<void> done_;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

struct Piece {
  HostCopy copy;
  std::shared_ptr<Order> order;
};

void read_into(std::byte* chunk, const HostCopy& copy) {
  if (copy.file < 0) {
    std::memcpy(chunk, copy.from, copy.bytes);
    return;
  }
  for (std::int64_t done = 0; done < copy.bytes;) {
    const ssize_t count = ::pread(copy.file, chunk + done, copy.bytes - done, copy.offset + done);
    TORCH_CHECK(count > 0 || (count < 0 && errno == EINTR),
                "a model's file was cut short or became unreadable while it was in use");
    done += std::max<ssize_t>(count, 0);
  }
}

class Uploader {
 public:
  Uploader(int device, int threads) : threads_(threads), chunks_(make_pinned(2 * kChunkBytes * threads, [](void*) {})) {
    std::vector<cudaStream_t> streams(threads);
    for (cudaStream_t& stream : streams) C10_CUDA_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (int i = 0; i < threads; ++i) {
      std::byte* chunks = chunks_ ? static_cast<std::byte*>(chunks_.get()) + 2 * kChunkBytes * i : nullptr;
      std::thread(&Uploader::serve, this, device, streams[i], chunks).detach();
    }
  }

  std::future<void> start(const std::vector<HostCopy>& copies) {
    std::int64_t total = 0;
    for (const HostCopy& copy : copies) total += copy.bytes;
    // A small order is still cut so that every thread has a piece to read while another is sent.
    const std::int64_t step =
        std::clamp(total / (2 * threads_ * kLeastPieceBytes) * kLeastPieceBytes, kLeastPieceBytes, kChunkBytes);
    const auto order = std::make_shared<Order>();
    const std::scoped_lock lock(mutex_);
    for (const auto& [to, from, bytes, file, offset] : copies) {
      for (std::int64_t at = 0; at < bytes; at += step) {
        pieces_.push_back({{static_cast<std::byte*>(to) + at, static_cast<const std::byte*>(from) + at,
                            std::min(step, bytes - at), file, offset + at},
                           order});
      }
    }
    waiting_.notify_all();
    return order->future();
  }

 private:
  std::optional<Piece> take(bool wait) {
    std::unique_lock lock(mutex_);
    if (wait) waiting_.wait(lock, [&] { return !pieces_.empty(); });
    if (pieces_.empty()) return std::nullopt;
    Piece piece = std::move(pieces_.front());
    pieces_.pop_front();
    return piece;
  }

  // With no `chunks`, since the system would pin nothing, the driver stages the bytes itself.
  [[noreturn]] void serve(int device, cudaStream_t stream, std::byte* chunks) {
    std::optional<Piece> crossing;
    for (int turn = 0;; turn ^= 1) {
      std::optional<Piece> next = take(/*wait=*/!crossing);
      std::byte* chunk = chunks != nullptr ? chunks + turn * kChunkBytes : nullptr;
      if (next && chunk != nullptr) next->order->attempt([&] { read_into(chunk, next->copy); });
      if (crossing) crossing->order->attempt([&] { C10_CUDA_CHECK(cudaStreamSynchronize(stream)); });
      crossing = std::move(next);
      if (!crossing) continue;
      crossing->order->attempt([&, &copy = crossing->copy] {
        C10_CUDA_CHECK(cudaSetDevice(device));
        C10_CUDA_CHECK(
            cudaMemcpyAsync(copy.to, chunk != nullptr ? chunk : copy.from, copy.bytes, cudaMemcpyHostToDevice, stream));
      });
    }
  }

  int threads_;
  std::shared_ptr<void> chunks_;
  std::mutex mutex_;
  std::condition_variable waiting_;
  std::deque<Piece> pieces_;
};

Uploader& uploader_of(int device, int threads) {
  static std::mutex mutex;
  static std::map<int, Uploader*> uploaders;  // Never destroyed, since their threads run until the process ends.
  const std::scoped_lock lock(mutex);
  Uploader*& uploader = uploaders[device];
  if (uploader == nullptr) uploader = new Uploader(device, std::min(threads, kMostThreads));
  return *uploader;
}

}  // namespace

std::future<void> start_upload(const std::vector<HostCopy>& copies, int threads) {
  return uploader_of(c10::cuda::current_device(), threads).start(copies);
}

}  // namespace kinevox
