#include "models/qwen3_tts/config_checks.h"

#include <algorithm>

namespace kinevox::qwen3_tts {

void require_plain_transformer(const Config& config, const char* activation) {
  config["hidden_act"].require<std::string>(activation);
  config["attention_bias"].require(false);
  config["rope_scaling"]["rope_type"].require<std::string>("default");
  config["rope_scaling"]["type"].require<std::string>("default");
}

void require_12hz_tokenizer(const Config& type) {
  if (type.value_or<std::string>("") == "qwen3_tts_tokenizer_25hz") {
    throw type.unfit("the 25 Hz speech tokenizer, where only the 12 Hz models are supported");
  }
  type.require<std::string>("qwen3_tts_tokenizer_12hz");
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
