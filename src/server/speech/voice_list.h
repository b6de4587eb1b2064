// The models and voices that a request can use now, with no pull.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "server/services.h"

namespace kinevox::speech {

// Those on the disk, and the catalog's Piper voices, which are fetched on first use.
std::vector<ListedModel> usable_models(const Services& services);

std::vector<std::string> presets_in(const Models& models, const ListedModel& model);

struct ListedVoice {
  std::string id;        // What to send as `voice`.
  std::string category;  // "default", "piper", "qwen3_tts", "vibe_voice" or "saved".
  std::string model;     // The first that has it, or can clone it.
  std::int64_t created = 0;
};

// The default first, then the saved ones. No id comes twice.
std::vector<ListedVoice> list_voices(const Services& services);

nlohmann::ordered_json to_json(const ListedVoice& voice);

}  // namespace kinevox::speech
