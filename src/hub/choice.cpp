#include "hub/choice.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "hub/repack.h"
#include "hub/video_files.h"
#include "hub/wording.h"

namespace kinevox {
namespace {

using enum ModelKind::Variant;

bool wants_vibevoice(const SpeechNeeds& needs) {
  if (!needs.voice) return needs.vibevoice && !needs.instruct;
  return is_preset_of(vibevoice, *needs.voice) || (needs.vibevoice && !is_preset_of(custom_voice, *needs.voice));
}

bool fits(const SpeechNeeds& needs, ModelKind kind) {
  if (needs.cloning) return kind.variant == base;
  if (wants_vibevoice(needs)) return kind.variant == vibevoice;
  if (needs.voice) return kind.variant == custom_voice && !(needs.instruct && kind.small);
  if (needs.instruct) return kind.variant == voice_design;
  if (kind.variant == vibevoice) return !needs.qwen3_tts && !needs.no_vibevoice;
  return kind.variant == custom_voice || kind.variant == base;
}

void check_preset(const std::string& voice) {
  if (is_preset_of(custom_voice, voice) || is_preset_of(vibevoice, voice)) return;
  std::vector<std::string> names(kPresetVoices.begin(), kPresetVoices.end());
  names.insert(names.end(), kVibeVoicePresets.begin(), kVibeVoicePresets.end());
  for (const CatalogEntry& entry : catalog()) {
    if (entry.kind.variant == piper) names.emplace_back(entry.name);
  }
  throw Error({.code = ErrorCode::invalid_request,
               .field = "voice",
               .cause = fmt::format("There is no voice called '{}'.", printable(voice)),
               .remedy = fmt::format("{}Use a voice from `kinevox list --voices`, such as a preset of Qwen3-TTS: {}.",
                                     suggest(voice, names), fmt::join(kPresetVoices, ", "))});
}

}  // namespace

ModelChoice choose_model(const SpeechNeeds& needs, std::span<const ListedModel> models) {
  if (needs.voice && is_piper_voice(*needs.voice)) return {.name = *needs.voice};

  // A preset speaker sounds the same in every run, and a Base model left to itself does not.
  for (const ModelKind::Variant variant : {custom_voice, vibevoice, base, voice_design}) {
    for (const ListedModel& model : models) {
      if (model.state == ListedModel::State::ready && model.kind.variant == variant && fits(needs, model.kind)) {
        return {.name = model.name};
      }
    }
  }

  if (!needs.voice && !needs.cloning && !needs.instruct && !needs.vibevoice && !needs.qwen3_tts && !needs.no_piper) {
    return {.name = std::string(kStarterVoice),
            .note = fmt::format("Using the starter voice. For the better model, run `kinevox pull {}` ({}).",
                                kMainModel, format_bytes(find_in_catalog(kMainModel)->bytes))};
  }
  if (needs.voice && !needs.cloning) check_preset(*needs.voice);
  const auto entry = std::ranges::find_if(catalog(), [&](const CatalogEntry& e) { return fits(needs, e.kind); });
  return {.name = std::string(entry->name),
          .note = fmt::format("This request needs {} ({}), which is not on disk yet.", entry->name,
                              format_bytes(entry->bytes))};
}

std::string choose_video_model(const HubSettings& settings) {
  const std::string official(kDefaultVideoModel);
  const std::string repack(find_in_catalog(kRepackRepository)->name);
  // A folder wins over an alias of its name, and a repack in it might be quantised. The hub id says what is meant.
  const auto unshadowed = [](const std::string& alias) {
    return is_repack(alias) ? std::string(find_in_catalog(alias)->repository) : alias;
  };
  const auto is_on_disk = [&](const std::string& alias) {
    return locate_video(settings, {}, parse_video_name(unshadowed(alias)), {.text_encoder = false}).is_whole();
  };
  return unshadowed(!is_on_disk(official) && is_on_disk(repack) ? repack : official);
}

}  // namespace kinevox
