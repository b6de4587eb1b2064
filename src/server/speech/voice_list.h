// The models and voices that a request can use now, with no pull.
#pragma once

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
  std::string category;  // "default", "piper", "qwen3_tts" or "vibe_voice".
  std::string model;     // The first that has it.
};

// The default first. No id comes twice.
std::vector<ListedVoice> list_voices(const Services& services);

nlohmann::ordered_json to_json(const ListedVoice& voice);

}  // namespace kinevox::speech
