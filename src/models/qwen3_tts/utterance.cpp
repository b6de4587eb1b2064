#include "models/qwen3_tts/utterance.h"

#include <algorithm>
#include <utility>

#include "tensor/engine.h"
#include "tensor/ops.h"

namespace kinevox::qwen3_tts {
namespace {

// Caches come in multiples of this many positions, so that an allocator can give one stream's memory to the next.
constexpr int kCacheStep = 256;

}  // namespace

Utterance::Utterance(Prompt prompt, const GenerationConfig& config, Random random)
    : prompt_(std::move(prompt)),
      config_(config),
      random_(random),
      position_(prompt_.known.empty() ? 0 : static_cast<int>(prompt_.known.front().keys.size(1))) {}

// The prompt's last position is left to the first frame, which is then like every other.
int Utterance::unread() const {
  return ended_ ? 0 : std::max(static_cast<int>(prompt_.prefill.size(0)) - 1 - position_, 0);
}

void Utterance::check() const {
  if (failure_) std::rethrow_exception(failure_);
}

bool Utterance::finds_memory(const std::function<void()>& allocate) {
  try {
    allocate();
    return true;
  } catch (const std::exception& exception) {
    const Error error = as_engine_error(exception);
    if (error.code() != ErrorCode::out_of_memory) throw;
    end(std::make_exception_ptr(error));
    return false;
  }
}

bool Utterance::make_room(const Talker& talker, int positions) {
  if (!cache_.empty() && position_ + positions <= cache_.front().keys.size(1)) return true;
  const int wanted = position_ + std::max({positions, unread() + 1, position_ / 4});
  const int capacity = (wanted + kCacheStep - 1) / kCacheStep * kCacheStep;
  return finds_memory([&] {
    cache_ = position_ == 0 ? talker.make_cache(capacity)
                            : regrown(cache_.empty() ? prompt_.known : cache_, position_, capacity);
  });
}

Tensor Utterance::input() const { return next_ ? next_ : row(prompt_.prefill, position_); }

Tensor Utterance::text() const {
  return row(prompt_.queue, std::min<std::int64_t>(std::ssize(frames_), prompt_.queue.size(0) - 1));
}

void Utterance::accept(Frame frame, Tensor next, const ModelConfig& model) {
  stopped_ = frame.front() == model.codec.eos;
  if (stopped_ || std::ssize(frames_) + 1 >= config_.max_tokens) {
    end();
    return;
  }
  frames_.push_back(std::move(frame));
  next_ = std::move(next);
  ++position_;
}

void Utterance::end(std::exception_ptr failure) {
  ended_ = true;
  failure_ = std::move(failure);
  prompt_ = {};
  cache_.clear();
  next_ = {};
}

}  // namespace kinevox::qwen3_tts
