#include "server/desktop/preferences.h"

#include <algorithm>
#include <mutex>
#include <nlohmann/json.hpp>

#include "base/secrets.h"
#include "hub/hash.h"
#include "server/desktop/json_file.h"

namespace kinevox::desktop {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr const char* kLocalEncoder = "use_local_text_encoder";
constexpr const char* kAdoptedKey = "adopted_key_sha256";

std::mutex changing;

// One whose default is null is a string once it is set.
json defaults() {
  return {{"use_torch_compile", false},
          {"diffusion_stage_cache_enabled", false},
          {"user_prefers_ltx_api_video_generations", false},
          {"user_prefers_fal_api_image_generations", false},
          {kLocalEncoder, true},
          {"prompt_cache_size", 100},
          {"prompt_enhancer_enabled_t2v", true},
          {"prompt_enhancer_enabled_i2v", false},
          {"prompt_enhancer_provider_preference", nullptr},
          {"gemini_model", ""},
          {"seed_locked", false},
          {"locked_seed", 42},
          {"models_dir", ""},
          {"active_ltx_model_id", nullptr},
          {"use_conv_vae", true}};
}

// Takes `value` if it is one that this setting can have, with a number brought within its range.
void set(json& values, const std::string& name, const json& value) {
  json& target = values.at(name);
  if (target.is_number() && value.is_number()) {
    const double most = name == "locked_seed" ? 2'147'483'647 : 1000;
    target = static_cast<int>(std::clamp(value.get<double>(), 0.0, most));
  } else if (name == "prompt_enhancer_provider_preference") {
    if (value == "local" || value == "api") target = value;
  } else if (target.is_null() ? value.is_string() : value.type() == target.type()) {
    target = value;
  }
}

}  // namespace

json PreferenceFiles::inherited() const {
  json theirs = read_object(data_folder_ / "settings.json");
  // The application writes its default, the cloud, here. So that is no sign that the user has chosen the cloud.
  theirs.erase(kLocalEncoder);
  if (theirs.contains("prompt_enhancer_enabled") && !theirs.contains("prompt_enhancer_enabled_t2v")) {
    const json enabled = theirs["prompt_enhancer_enabled"];  // As its earlier versions wrote it.
    theirs.emplace("prompt_enhancer_enabled_t2v", enabled);
    theirs.emplace("prompt_enhancer_enabled_i2v", enabled);
  }
  json values = defaults();
  for (auto entry = theirs.begin(); entry != theirs.end(); ++entry) {
    if (values.contains(entry.key())) set(values, entry.key(), *entry);
  }
  return values;
}

json PreferenceFiles::values() const {
  json values = inherited();
  json ours = read_object(own_file_);
  for (auto entry = ours.begin(); entry != ours.end(); ++entry) {
    const std::string& name = entry.key();
    if (values.contains(name) && entry->is_object() && (*entry)["instead_of"] == values[name]) {
      set(values, name, (*entry)["value"]);
    }
  }
  return values;
}

Preferences PreferenceFiles::read() const {
  const json all = values();
  const fs::path moved = all["models_dir"].get<std::string>();
  const json& version = all["active_ltx_model_id"];
  return {
      .cloud_video = all["user_prefers_ltx_api_video_generations"] == true,
      .cloud_text = all[kLocalEncoder] == false,
      .enhance_text = all["prompt_enhancer_enabled_t2v"] == true,
      .enhance_image = all["prompt_enhancer_enabled_i2v"] == true,
      .locked_seed = all["seed_locked"] == true ? std::optional(all["locked_seed"].get<std::uint64_t>()) : std::nullopt,
      .models_folder = moved.is_absolute() ? moved : data_folder_ / "models",
      .version = version.is_string() ? version.get<std::string>() : ""};
}

void PreferenceFiles::change(const json& values) const {
  const std::scoped_lock lock(changing);
  const json theirs = inherited(), before = read_object(own_file_);
  json changed = theirs, ours = before;
  for (auto entry = values.begin(); entry != values.end(); ++entry) {
    const std::string& name = entry.key();
    set(changed, name, *entry);
    ours.erase(name);
    if (changed[name] != theirs[name]) ours[name] = {{"value", changed[name]}, {"instead_of", theirs[name]}};
  }
  if (ours != before) write_object(own_file_, ours);
}

void PreferenceFiles::adopt_key(const fs::path& key_file) const {
  const json given = read_object(data_folder_ / "settings.json")["ltx_api_key"];
  const std::string key = given.is_string() ? visible_ascii(given.get<std::string>()) : "";
  const std::scoped_lock lock(changing);
  json ours = read_object(own_file_);
  if (key.empty() || ours[kAdoptedKey] == sha256(key)) return;
  if (read_secret(key_file).empty()) save_secret(key_file, key);
  ours[kAdoptedKey] = sha256(key);
  write_object(own_file_, ours);
}

}  // namespace kinevox::desktop
