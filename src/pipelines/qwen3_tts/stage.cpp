#include "pipelines/qwen3_tts/stage.h"

#include <algorithm>

#include "request/device_traits.h"
#include "tensor/engine.h"
#include "tensor/memory.h"

namespace kinevox::qwen3_tts {
namespace {

constexpr int kUsualPositions = 768;  // A clone's prompt and a piece of 40 seconds.
constexpr int kSeatsForAThread = 4;   // Past this a CPU is bound by arithmetic, and more streams only slow each other.
constexpr int kMostUnifiedSeats = 16;
constexpr std::int64_t kMostIdleBytes = std::int64_t{4} << 30;

std::int64_t position_bytes(const DecoderConfig& c) {
  return std::int64_t{2} * c.layers * c.attention.kv_heads * c.attention.head_dim * std::int64_t{sizeof(float)};
}

}  // namespace

// A quarter of the memory is left for activations and for others. Where steps are not recorded, each stream also costs
// the host time in every layer.
int seats_for(const Description& description, Device device, std::int64_t free_bytes, int threads) {
  const std::int64_t each = kUsualPositions * (position_bytes(description.model.talker) +
                                               position_bytes(description.codec.decoder.transformer));
  const int most = device == kHost ? std::clamp(kSeatsForAThread * threads, kSeatsForAThread, kMostUnifiedSeats)
                   : traits_of(device).records_steps ? kMostStreams
                                                     : kMostUnifiedSeats;
  return static_cast<int>(std::clamp<std::int64_t>(free_bytes / 4 * 3 / each, 1, most));
}

Stage::Stage(const Description& description, Device device, std::optional<Quantization> quantize)
    : model(description, device, quantize),
      batch(model.talker(), model.codec(),
            seats_for(description, device, available_memory(device), engine_info().threads)) {}

void Stage::tidy() const {
  const Device device = model.talker().device();
  if (device != kHost && batch.drawing() == 0 && allocator_memory(device).cache > kMostIdleBytes)
    release_memory(device);
}

}  // namespace kinevox::qwen3_tts
