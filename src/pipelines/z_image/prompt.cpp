#include "pipelines/z_image/prompt.h"

#include <charconv>

#include "base/config.h"
#include "request/checks.h"
#include "request/image_rules.h"
#include "text/bpe.h"

namespace kinevox::z_image {
namespace {

int special_id(const Config& settings, const std::filesystem::path& file, std::string_view token) {
  const Config added = settings["added_tokens_decoder"];
  for (const std::string& key : added.keys()) {
    if (added[key]["content"].as<std::string>() != token) continue;
    if (int id = 0; std::from_chars(key.data(), key.data() + key.size(), id).ec == std::errc()) return id;
  }
  throw bad_model_file(file.string(), fmt::format("lacks the token {}", token));
}

}  // namespace

std::vector<int> tokenize(const std::string& prompt, const std::filesystem::path& folder) {
  const BpeTokenizer tokenizer(folder / "tokenizer");
  const std::filesystem::path file = folder / "tokenizer/tokenizer_config.json";
  const Config settings = Config::load(file);
  std::vector<int> ids;
  const auto add = [&](std::string_view special, const std::string& text) {
    ids.push_back(special_id(settings, file, special));
    const std::vector<int> plain = tokenizer.encode(text);
    ids.insert(ids.end(), plain.begin(), plain.end());
  };
  add("<|im_start|>", "user\n" + prompt);
  add("<|im_end|>", "\n");
  add("<|im_start|>", "assistant\n");
  if (ids.size() <= kImagePromptTokens) return ids;
  throw refusal("prompt",
                fmt::format("With its template the prompt has {} tokens, and the text encoder takes {}.", ids.size(),
                            kImagePromptTokens),
                fmt::format("Shorten it by {} tokens, about {}%.", ids.size() - kImagePromptTokens,
                            100 - 100 * kImagePromptTokens / ids.size()));
}

}  // namespace kinevox::z_image
