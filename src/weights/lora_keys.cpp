#include "weights/lora_keys.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>

#include "base/config.h"
#include "base/numbers.h"

namespace kinevox {
namespace {

using Role = LoraKey::Role;

// PEFT's, which the LTX trainer, ComfyUI and diffusers share; kohya's; and older ones of diffusers.
constexpr std::array<std::pair<std::string_view, Role>, 9> kEndings = {{{".lora_A", Role::down},
                                                                        {".lora_B", Role::up},
                                                                        {".lora_down", Role::down},
                                                                        {".lora_up", Role::up},
                                                                        {".lora.down", Role::down},
                                                                        {".lora.up", Role::up},
                                                                        {"_lora.down", Role::down},
                                                                        {"_lora.up", Role::up},
                                                                        {".alpha", Role::alpha}}};

constexpr std::array<std::string_view, 8> kPrefixes = {"base_model_", "model_", "diffusion_model_", "transformer_",
                                                       "lora_",       "unet_",  "lycoris_",         "_orig_mod_"};

constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kOtherKinds = {
    {{".dora_scale", "DoRA"},
     {".lora_magnitude_vector", "DoRA"},
     {".lokr_", "LoKr"},
     {".hada_", "LoHa"},
     {".lora_mid", "LoCon"},
     {".oft_", "OFT"}}};

bool remove_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

std::optional<double> number_in_metadata(const WeightSource& file, const std::string& key) {
  const std::optional<std::string> text = file.metadata(key);
  double value = 0;
  if (!text || read_number(text->data(), text->data() + text->size(), value).ec != std::errc()) return std::nullopt;
  return std::isfinite(value) && value > 0 ? std::optional(value) : std::nullopt;
}

std::optional<Config> peft_settings(const WeightSource& file) {
  if (const auto text = file.metadata("lora_adapter_metadata")) return Config::parse(*text, file.file());
  const std::filesystem::path path = file.file();
  const std::filesystem::path beside = path.parent_path() / "adapter_config.json";
  if (path.filename() == "adapter_model.safetensors" && exists(beside)) return Config::load(beside);
  return std::nullopt;
}

}  // namespace

std::optional<LoraKey> parse_lora_key(std::string_view name) {
  // PEFT may leave the adapter's name before ".weight".
  if (remove_suffix(name, ".weight")) {
    const std::string_view before = name.substr(0, name.rfind('.'));
    if (before.ends_with(".lora_A") || before.ends_with(".lora_B")) name = before;
  }
  for (const auto& [ending, role] : kEndings) {
    if (remove_suffix(name, ending)) return LoraKey{std::string(name), role};
  }
  return std::nullopt;
}

std::optional<std::string_view> other_adapter_kind(std::string_view name) {
  for (const auto& [part, kind] : kOtherKinds) {
    if (name.find(part) != std::string_view::npos) return kind;
  }
  return std::nullopt;
}

std::string flattened(std::string_view module) {
  std::string flat(module);
  std::ranges::replace(flat, '.', '_');
  return flat;
}

std::vector<std::string> spellings_of(std::string_view module) {
  std::vector<std::string> spellings = {flattened(module)};
  while (spellings.size() <= kPrefixes.size()) {
    const std::string& last = spellings.back();
    const auto* prefix = std::ranges::find_if(kPrefixes, [&](std::string_view p) { return last.starts_with(p); });
    if (prefix == kPrefixes.end()) break;
    spellings.push_back(last.substr(prefix->size()));
  }
  return spellings;
}

// kohya's ss_network_alpha is left alone: its trainers write alpha tensors, and the converters that drop those multiply
// them into the weights but keep the metadata.
LoraScaling::LoraScaling(const WeightSource& file, std::int64_t largest_rank) {
  if (const std::optional<Config> peft = peft_settings(file)) {
    const auto setting = [&](const std::string& key) {
      return (*peft)[key].exists() ? (*peft)[key] : (*peft)["transformer." + key];
    };
    if (setting("lora_alpha").exists()) alpha_ = setting("lora_alpha").as<double>();
    stabilized_ = setting("use_rslora").value_or(false);
    const Config patterns = setting("alpha_pattern");
    for (const std::string& pattern : patterns.keys()) {
      std::string ending = pattern;
      std::erase(ending, '\\');
      if (ending.find_first_of("^$*+?|([{") != std::string::npos) {
        throw patterns[pattern].unfit("under a regular expression, where only a layer's name is supported");
      }
      alphas_.emplace_back("." + ending, patterns[pattern].as<double>());
    }
    std::ranges::sort(alphas_, std::greater(), [](const auto& entry) { return entry.first.size(); });
  } else if (const std::optional<double> alpha = number_in_metadata(file, "lora_alpha")) {
    // In Lightricks' distilled LoRAs, narrow layers have a lower rank and the same scale.
    common_ = *alpha / number_in_metadata(file, "lora_rank").value_or(largest_rank);
  }
}

double LoraScaling::of(std::string_view module, std::int64_t rank) const {
  if (!alpha_) return common_;
  const std::string name = fmt::format(".{}", module);
  const auto own = std::ranges::find_if(alphas_, [&](const auto& entry) { return name.ends_with(entry.first); });
  return (own == alphas_.end() ? *alpha_ : own->second) / (stabilized_ ? std::sqrt(rank) : rank);
}

}  // namespace kinevox
