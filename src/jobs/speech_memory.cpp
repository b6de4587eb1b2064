#include "jobs/speech_memory.h"

#include "request/device_traits.h"

namespace kinevox {
namespace {

constexpr std::int64_t kPiperOverhead = 400'000'000;
constexpr std::int64_t kWhisperOverhead = 300'000'000;
constexpr std::int64_t kGpuOverhead = 770'000'000;  // The caches and the activations.

// What stays of Qwen3-TTS's files, after the peaks in docs/performance.md. The text embedding is never resident, which
// leaves room for the rest. With no choice made, the files may be quantised already.
int qwen3_tts_percent(std::optional<Quantization> quantize) {
  if (quantize == Quantization::four_bits) return 60;
  return quantize == Quantization::eight_bits ? 70 : 100;
}

}  // namespace

std::int64_t speech_memory_bytes(ModelKind kind, std::int64_t file_bytes, Device device,
                                 std::optional<Quantization> quantize) {
  const std::int64_t overhead = device.kind == Device::Kind::cpu ? 0 : kGpuOverhead + traits_of(device).context_bytes;
  if (kind.variant == ModelKind::Variant::piper) return file_bytes + kPiperOverhead + overhead;
  // The larger ones are stored in float16, and only x86 holds them in as little.
  if (kind.variant == ModelKind::Variant::whisper) return 2 * file_bytes + kWhisperOverhead + overhead;
  // On Metal, bf16 weights that are not quantised become float32. By default those are VibeVoice's, on MPS.
  const bool dense = quantize ? quantize == Quantization::none : kind.variant == ModelKind::Variant::vibevoice;
  if (device == kMetal && dense) return 2 * file_bytes + overhead;
  if (kind.variant == ModelKind::Variant::vibevoice) return file_bytes + overhead;
  return file_bytes * qwen3_tts_percent(quantize) / 100 + overhead;
}

}  // namespace kinevox
