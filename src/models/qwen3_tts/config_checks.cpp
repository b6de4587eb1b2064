#include "models/qwen3_tts/config_checks.h"

#include <fmt/core.h>

#include <algorithm>

namespace kinevox::qwen3_tts {
namespace {

template <class T>
void require(const Config& setting, const T& supported) {
  if (setting.value_or(supported) != supported)
    throw setting.unfit(fmt::format("where only {} is supported", supported));
}

}  // namespace

void require_setting(const Config& setting, bool supported) { require(setting, supported); }
void require_setting(const Config& setting, int supported) { require(setting, supported); }
void require_setting(const Config& setting, const char* supported) { require<std::string>(setting, supported); }

void require_plain_transformer(const Config& config, const char* activation) {
  require_setting(config["hidden_act"], activation);
  require_setting(config["attention_bias"], false);
  require_setting(config["rope_scaling"]["rope_type"], "default");
  require_setting(config["rope_scaling"]["type"], "default");
}

void require_12hz_tokenizer(const Config& type) {
  if (type.value_or<std::string>("") == "qwen3_tts_tokenizer_25hz") {
    throw type.unfit("the 25 Hz speech tokenizer, where only the 12 Hz models are supported");
  }
  require_setting(type, "qwen3_tts_tokenizer_12hz");
}

std::vector<int> sizes_or(const Config& list, const std::vector<int>& fallback) {
  std::vector<int> sizes = list.value_or(fallback);
  const auto is_possible = [](int size) { return size >= 1 && size <= (1 << 14); };
  if (sizes.empty() || sizes.size() > 6 || !std::ranges::all_of(sizes, is_possible)) {
    throw list.unfit("which is not a list of 1 to 6 possible sizes");
  }
  return sizes;
}

}  // namespace kinevox::qwen3_tts
