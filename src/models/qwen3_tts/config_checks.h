// Checks that the model's and the codec's config share. Each throws a bad_model error that names the key.
#pragma once

#include <string>
#include <vector>

#include "base/config.h"

namespace kinevox::qwen3_tts {

// A transformer with no biases, no scaling of positions, and this activation.
void require_plain_transformer(const Config& config, const char* activation);

// Names the 25 Hz speech tokenizer, which is another architecture, or refuses any other but the 12 Hz one.
void require_12hz_tokenizer(const Config& type);

// A short list of sizes, such as strides.
std::vector<int> sizes_or(const Config& list, const std::vector<int>& fallback);

}  // namespace kinevox::qwen3_tts
