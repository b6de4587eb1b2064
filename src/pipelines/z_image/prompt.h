#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace kinevox::z_image {

// The prompt as a user's message in Qwen3's chat template, by the tokenizer of the model in `folder`. All of the prompt
// is plain text, even what spells a special token. One that the text encoder has no room for is refused.
std::vector<int> tokenize(const std::string& prompt, const std::filesystem::path& folder);

}  // namespace kinevox::z_image
