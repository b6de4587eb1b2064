#include "tensor/mlx/queue.h"

#include <fmt/core.h>
#include <mlx/compile.h>
#include <mlx/ops.h>
#include <mlx/stream.h>
#include <mlx/transforms.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "base/environment.h"
#include "base/error.h"
#include "base/numbers.h"

namespace kinevox::queue {
namespace {

constexpr std::size_t kMostResults = 64;  // About nine layers of a speech decoder.
constexpr double kMostBytes = 256 << 20;
constexpr double kDefaultGigaflops = 1000;  // Half a second on the slowest Apple GPU.

double most_flops() {
  static const double flops = [] {
    const std::optional<std::string> text = environment_variable("KINEVOX_MLX_PIECE_GFLOP");
    if (!text) return kDefaultGigaflops * 1e9;
    double gigaflops = 0;
    const char* end = text->data() + text->size();
    if (read_number(text->data(), end, gigaflops).ptr == end && gigaflops > 0) return gigaflops * 1e9;
    throw Error({.code = ErrorCode::invalid_request,
                 .cause = fmt::format("KINEVOX_MLX_PIECE_GFLOP is '{}', which is not a positive number.", *text),
                 .remedy = fmt::format("Unset it for the default of {}.", kDefaultGigaflops)});
  }();
  return flops;
}

struct State {
  State() {
    mx::set_default_device(mx::Device::cpu);
    mx::set_compile_mode(mx::CompileMode::no_fuse);  // On a CPU, fusing calls a C++ compiler at run time.
  }

  std::mutex mutex;
  std::atomic<bool> gpu = false;
  mx::Stream stream = mx::new_thread_unsafe_stream(mx::Device::cpu);  // The mutex makes it safe.
  std::vector<std::weak_ptr<const mx::array>> added;
  Work work;
  std::optional<mx::array> last_marker;  // A scalar that has its value when the last piece is done.
};

// Never destroyed, since MLX's own statics may go first.
State& state() {
  static State& instance = *new State;
  return instance;
}

// A piece waits behind the one that runs, so that the device does not idle, but no second one does.
void submit_locked(State& s) {
  std::vector<mx::array> wanted;
  for (const auto& result : std::exchange(s.added, {})) {
    if (const auto alive = result.lock()) wanted.push_back(*alive);
  }
  s.work = {};
  if (wanted.empty()) return;
  const mx::array marker = mx::negative(mx::array(0.0F));
  wanted.push_back(marker);
  mx::async_eval(std::move(wanted));
  if (std::optional<mx::array> before = std::exchange(s.last_marker, marker)) before->wait();
}

}  // namespace

std::int64_t pieces_of(const Work& work) {
  return static_cast<std::int64_t>(std::ceil(std::max({1.0, work.flops / most_flops(), work.bytes / kMostBytes})));
}

void use_gpu() {
  if (on_gpu()) return;
  drain();
  State& s = state();
  const std::scoped_lock lock(s.mutex);
  s.stream = mx::new_thread_unsafe_stream(mx::Device::gpu);
  mx::set_default_device(mx::Device::gpu);
  mx::set_compile_mode(mx::CompileMode::enabled);
  s.gpu = true;
}

bool on_gpu() { return state().gpu; }

void enter() {
  thread_local std::optional<bool> entered_on_gpu;
  if (entered_on_gpu == on_gpu()) return;
  State& s = state();
  const std::scoped_lock lock(s.mutex);
  mx::set_default_stream(s.stream);
  entered_on_gpu = s.gpu;
}

void add(const std::shared_ptr<const mx::array>& result, const Work& work) {
  enter();
  State& s = state();
  const std::scoped_lock lock(s.mutex);
  s.added.push_back(result);
  s.work = {.flops = s.work.flops + work.flops, .bytes = s.work.bytes + work.bytes};
  // At half of the bounds, since the next result may be as large as they allow.
  if (s.added.size() >= kMostResults || 2 * s.work.flops >= most_flops() || 2 * s.work.bytes >= kMostBytes) {
    submit_locked(s);
  }
}

void submit() {
  enter();
  State& s = state();
  const std::scoped_lock lock(s.mutex);
  submit_locked(s);
}

void finish(mx::array& x) {
  submit();
  const std::scoped_lock lock(state().mutex);
  mx::eval(x);
}

void drain() {
  submit();
  State& s = state();
  const std::scoped_lock lock(s.mutex);
  if (std::optional<mx::array> last = std::exchange(s.last_marker, std::nullopt)) last->wait();
  mx::synchronize(s.stream);
}

}  // namespace kinevox::queue
