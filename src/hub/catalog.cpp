#include "hub/catalog.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "base/strings.h"
#include "hub/video_parts.h"
#include "hub/wording.h"
#include "request/checks.h"

namespace kinevox {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

using enum ModelKind::Variant;

constexpr std::int64_t kCodecBytes = 682'296'000;
constexpr std::int64_t kBesideWeights = kCodecBytes + 4'461'000;  // With the tokenizer and the configs.
constexpr std::int64_t kBesideVibeVoice = 110'000'000;            // Roughly, its presets and the tokenizer.

using Alias = std::string_view;
constexpr std::array<Alias, 1> kMainAliases = {"qwen3-tts-0.6b-customvoice"};
constexpr std::array<Alias, 3> kEightBitAliases = {"qwen3-tts-8bit", "qwen3-tts-1.7b-8bit", "qwen3-mlx-8bit"};
constexpr std::array<Alias, 3> kFourBitAliases = {"qwen3-tts-4bit", "qwen3-tts-1.7b-4bit", "qwen3-mlx-4bit"};
constexpr std::array<Alias, 1> kVibeVoiceAliases = {"vibevoice-realtime-0.5b"};
constexpr std::array<Alias, 1> kRepackAliases = {"ltx-2.3-mlx-bf16"};
constexpr std::array<Alias, 1> kRepack8Aliases = {"ltx-2.3-q8"};
constexpr std::array<Alias, 1> kRepack4Aliases = {"ltx-2.3-q4"};
constexpr std::array<Alias, 1> kTurboAliases = {"whisper-turbo"};

constexpr auto kCatalog = std::to_array<CatalogEntry>({
    {kStarterVoice, kVoiceRepository, kVoiceRevision, {piper}, 63'536'351, "Starter voice: US English, female"},
    {"en_US-john-medium", kVoiceRepository, kVoiceRevision, {piper}, 63'536'344, "Piper voice: US English, male"},
    {"en_GB-cori-high", kVoiceRepository, kVoiceRevision, {piper}, 114'224'315, "Piper voice: UK English, female"},
    {kMainModel,
     "Qwen/Qwen3-TTS-12Hz-0.6B-CustomVoice",
     "",
     {custom_voice, true},
     1'811'626'576 + kBesideWeights,
     "Preset voices in ten languages (0.6B)",
     kMainAliases},
    {"qwen3-tts-0.6b-base",
     "Qwen/Qwen3-TTS-12Hz-0.6B-Base",
     "5d83992436eae1d760afd27aff78a71d676296fc",
     {base, true},
     1'829'344'272 + kBesideWeights,
     "Clones a voice"},
    {"qwen3-tts-1.7b-customvoice",
     "Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice",
     "",
     {custom_voice},
     3'833'402'552 + kBesideWeights,
     "Preset voices that follow instructions"},
    {"qwen3-tts-1.7b-base",
     "Qwen/Qwen3-TTS-12Hz-1.7B-Base",
     "fd4b254389122332181a7c3db7f27e918eec64e3",
     {base},
     3'857'413'744 + kBesideWeights,
     "Clones a voice"},
    {"qwen3-tts-1.7b-voicedesign",
     "Qwen/Qwen3-TTS-12Hz-1.7B-VoiceDesign",
     "5ecdb67327fd37bb2e042aab12ff7391903235d3",
     {voice_design},
     3'833'402'552 + kBesideWeights,
     "Makes a voice from a description"},
    {"qwen3-tts-mlx-8bit",
     "aufklarer/Qwen3-TTS-12Hz-1.7B-Base-MLX-8bit",
     "87d008f1e1a20d265bee01c7ccb0a78f5b8d1132",
     {base},
     2'417'320'525 + kBesideWeights,
     "1.7B Base, stored in 8 bits",
     kEightBitAliases},
    // Smaller than 0.6B Base, but last: 4 bits cost enough quality that nobody should get them unasked.
    {"qwen3-tts-mlx-4bit",
     "mlx-community/Qwen3-TTS-12Hz-1.7B-Base-4bit",
     "37e955a1deb861c088ae5f3a67043185f3d1a60c",
     {base},
     1'649'000'000 + kBesideWeights,
     "1.7B Base, stored in 4 bits",
     kFourBitAliases},
    {kSharedCodec, "Qwen/Qwen3-TTS-Tokenizer-12Hz", "", {codec}, kCodecBytes, "For Qwen3-TTS models without a codec"},
    {kVibeVoiceModel,
     "microsoft/VibeVoice-Realtime-0.5B",
     "6bce5f06044837fe6d2c5d7a71a84f0416bd57e4",
     {vibevoice},
     2'035'332'888 + kBesideVibeVoice,
     "VibeVoice Realtime: 25 preset voices",
     kVibeVoiceAliases},
    {kDefaultVideoModel, kLtx23Repository, "", {video}, 0, "Video with sound"},
    {"ltx-2.3-dev", kLtx23Repository, "", {video}, 0, "LTX-2.3, guided: slower, with more options", {}, true},
    {"ltx-2.3-mlx", kRepackRepository, "", {video}, 0, "LTX-2.3, repacked for MLX", kRepackAliases},
    {"ltx-2.3-mlx-q8",
     kRepack8Repository,
     "",
     {video},
     0,
     "LTX-2.3 in 8 bits, at some cost in quality",
     kRepack8Aliases},
    {"ltx-2.3-mlx-q4",
     kRepack4Repository,
     "",
     {video},
     0,
     "LTX-2.3 in 4 bits, at more cost in quality",
     kRepack4Aliases},
    {"ltx-2.5", kLtx25Repository, "", {video}, 0, "Video with sound, newer (gated: needs HF_TOKEN)"},
    {"ltx-2.5-dev", kLtx25Repository, "", {video}, 0, "LTX-2.5, guided (gated: needs HF_TOKEN)", {}, true},
    {kControlModel, kControlRepository, "", {control}, 0, "For `video --control`: the IC-LoRA"},
    {kDepthModel, kDepthRepository, "", {control}, 0, "For `video --control-type depth`"},
    {kImageModel, kImageRepository, "", {image}, 0, "Still images"},
    {"whisper-tiny", "openai/whisper-tiny", "", {whisper}, 152'400'000, "Transcribes: the fastest"},
    {kWhisperModel, "openai/whisper-base", "", {whisper}, 291'700'000, "Transcribes, and checks speech"},
    {"whisper-small", "openai/whisper-small", "", {whisper}, 968'300'000, "Transcribes: better beyond English"},
    {"whisper-medium", "openai/whisper-medium", "", {whisper}, 3'060'000'000, "Transcribes"},
    {"whisper-large-v3-turbo",
     "openai/whisper-large-v3-turbo",
     "",
     {whisper},
     1'620'000'000,
     "Transcribes: large-v3 with a smaller decoder",
     kTurboAliases},
    {"whisper-large-v3", "openai/whisper-large-v3", "", {whisper}, 3'090'000'000, "Transcribes: the most accurate"},
    {"whisper-large-v2", "openai/whisper-large-v2", "", {whisper}, 6'170'000'000, "Transcribes"},
    {"whisper-tiny.en", "openai/whisper-tiny.en", "", {whisper}, 152'000'000, "Transcribes only English"},
    {"whisper-base.en", "openai/whisper-base.en", "", {whisper}, 292'000'000, "Transcribes only English"},
    {"whisper-small.en", "openai/whisper-small.en", "", {whisper}, 968'000'000, "Transcribes only English"},
    {"whisper-medium.en", "openai/whisper-medium.en", "", {whisper}, 3'060'000'000, "Transcribes only English"},
});

// "en_US", "en-us-amy".
bool starts_with_locale(std::string_view name) {
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  const std::size_t cut = name.find_first_of("_-");
  if ((cut != 2 && cut != 3) || name.size() < cut + 3) return false;
  return std::ranges::all_of(name.substr(0, cut), is_letter) &&
         std::ranges::all_of(name.substr(cut + 1, 2), is_letter) &&
         (name.size() == cut + 3 || !is_letter(name[cut + 3]));
}

bool is_among(std::string_view name, std::span<const std::string_view> names) {
  return std::ranges::any_of(names, [&](std::string_view known) { return same_name(name, known); });
}

}  // namespace

std::string_view to_string(ModelKind::Variant variant) {
  constexpr std::array kNames = {"piper", "base",  "custom_voice", "voice_design", "vibevoice",
                                 "codec", "video", "image",        "control",      "whisper"};
  return kNames.at(static_cast<std::size_t>(variant));
}

std::span<const std::string_view> presets_of(ModelKind::Variant variant) {
  if (variant == custom_voice) return kPresetVoices;
  if (variant == vibevoice) return kVibeVoicePresets;
  return {};
}

bool is_preset_of(ModelKind::Variant variant, std::string_view voice) { return is_among(voice, presets_of(variant)); }

std::span<const CatalogEntry> catalog() { return kCatalog; }

const CatalogEntry* find_in_catalog(std::string_view name) {
  const std::string_view wanted = trimmed(name, kBlanks);
  const auto* found = std::ranges::find_if(kCatalog, [&](const CatalogEntry& entry) {
    return same_name(wanted, entry.name) || is_among(wanted, entry.aliases) ||
           (entry.kind.variant != piper && same_name(wanted, entry.repository));
  });
  return found == kCatalog.end() ? nullptr : found;
}

void refuse_long_form(std::string_view name) {
  constexpr std::array<Alias, 8> kNames = {
      "tts-1.5b",     "vibevoice-1.5b",         "microsoft/vibevoice-1.5b", "tts-7b",
      "vibevoice-7b", "microsoft/vibevoice-7b", "vibevoice-large",          "microsoft/vibevoice-large"};
  if (!is_among(trimmed(name, kBlanks), kNames)) return;
  throw refusal(
      "model", fmt::format("{} is a long-form model of VibeVoice, which Kinevox does not run.", trimmed(name, kBlanks)),
      fmt::format("Use {}, which reads text of any length in one voice.", kVibeVoiceModel));
}

bool is_piper_voice(std::string_view name) {
  const std::string lower = lower_case(name);
  if (lower.ends_with(".onnx") || lower.ends_with(".onnx.json")) return true;
  if (lower.find('/') != std::string::npos) return false;
  return starts_with_locale(lower) || std::ranges::any_of(kVoiceQualities, [&](std::string_view quality) {
           return lower.ends_with("-" + std::string(quality));
         });
}

}  // namespace kinevox
