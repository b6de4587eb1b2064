// The models that Kinevox knows by name, and what can be said of them before any download.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace kinevox {

// Which requests a model can serve.
struct ModelKind {
  // The codec is only a part of a speech model, and `control` is a part that video needs for a control video.
  enum class Variant { piper, base, custom_voice, voice_design, vibevoice, codec, video, image, control, whisper };

  Variant variant = Variant::piper;
  bool small = false;  // A 0.6B model, whose CustomVoice variant takes no instruction.

  bool is_speech() const { return variant <= Variant::codec; }
  bool operator==(const ModelKind&) const = default;
};

std::string_view to_string(ModelKind::Variant variant);

struct CatalogEntry {
  std::string_view name;
  std::string_view repository;
  std::string_view revision;  // The commit to prefer. Empty for the newest.
  ModelKind kind;
  std::int64_t bytes = 0;  // About what a first download takes, with all its parts. Only of speech and Whisper.
  std::string_view description;
  std::span<const std::string_view> aliases;  // Its other names, apart from the repository's. In lower case.
  bool guided = false;                        // Of video. Its repository's name stands for the distilled model.
};

inline constexpr std::string_view kStarterVoice = "en_US-ljspeech-medium";
inline constexpr std::string_view kMainModel = "qwen3-tts";
inline constexpr std::string_view kVibeVoiceModel = "realtime-0.5b";
inline constexpr std::string_view kSharedCodec = "qwen3-tts-codec";
inline constexpr std::string_view kDefaultVideoModel = "ltx-2.3";
inline constexpr std::string_view kControlModel = "ltx-2.3-union-control";
inline constexpr std::string_view kDepthModel = "dpt-hybrid-midas";
inline constexpr std::string_view kImageModel = "z-image-turbo";
inline constexpr std::string_view kWhisperModel = "whisper-base";

inline constexpr std::string_view kLtx23Repository = "Lightricks/LTX-2.3";
inline constexpr std::string_view kLtx25Repository = "Lightricks/LTX-2.5";

inline constexpr std::string_view kVoiceRepository = "rhasspy/piper-voices";
inline constexpr std::string_view kVoiceRevision = "787e2bde51f316fdd6727dbe37b765f37c766413";
inline constexpr std::array<std::string_view, 4> kVoiceQualities = {"x_low", "low", "medium", "high"};

// The speakers of the official CustomVoice models.
inline constexpr std::array<std::string_view, 9> kPresetVoices = {"aiden",  "dylan", "eric",     "ono_anna", "ryan",
                                                                  "serena", "sohee", "uncle_fu", "vivian"};

// The voices that are published for VibeVoice, its default first.
inline constexpr std::array<std::string_view, 25> kVibeVoicePresets = {
    "en-Carter_man", "en-Davis_man",  "en-Emma_woman", "en-Frank_man",  "en-Grace_woman",
    "en-Mike_man",   "in-Samuel_man", "de-Spk0_man",   "de-Spk1_woman", "fr-Spk0_man",
    "fr-Spk1_woman", "it-Spk0_woman", "it-Spk1_man",   "jp-Spk0_man",   "jp-Spk1_woman",
    "kr-Spk0_woman", "kr-Spk1_man",   "nl-Spk0_man",   "nl-Spk1_woman", "pl-Spk0_man",
    "pl-Spk1_woman", "pt-Spk0_woman", "pt-Spk1_man",   "sp-Spk0_woman", "sp-Spk1_man"};

// The published presets of a kind of model: one of those two lists, or none.
std::span<const std::string_view> presets_of(ModelKind::Variant variant);

// Whether `voice` is one of them, in any case.
bool is_preset_of(ModelKind::Variant variant, std::string_view voice);

// Three of the Piper voices, Qwen3-TTS in the order in which to download it, its codec, VibeVoice, LTX with its
// parts for control, Z-Image, and Whisper from the smallest up.
std::span<const CatalogEntry> catalog();

// A model by alias or hub id, or a listed voice by name, trimmed and in any case. Null if there is none.
const CatalogEntry* find_in_catalog(std::string_view name);

// Throws an invalid_request if `name`, trimmed and in any case, is that of one of VibeVoice's long-form models.
void refuse_long_form(std::string_view name);

// Whether `name` is meant as a Piper voice: an .onnx file, or a name that starts with a locale or ends with a
// quality, as "en_GB-cori-high" does. It need not exist.
bool is_piper_voice(std::string_view name);

}  // namespace kinevox
