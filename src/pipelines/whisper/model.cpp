#include "pipelines/whisper/model.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "tensor/engine.h"
#include "text/bpe.h"
#include "text/unicode.h"
#include "weights/safetensors.h"

namespace kinevox::whisper {
namespace {

// Where Whisper's codes are not the usual ones.
constexpr auto kOtherNames = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"nb", "no"}, {"jv", "jw"}, {"javanese", "jw"}, {"fil", "tl"}, {"cmn", "zh"}, {"mandarin", "zh"}});

}  // namespace

Model::Model(WhisperModel files)
    : files_(std::move(files)),
      config_(parse_config(Config::load(files_.folder / "config.json"),
                           Config::load(files_.folder / "generation_config.json"))),
      token_bytes_(read_token_bytes(files_.folder, config_.tokens.end)) {}

void Model::load(Device device) {
  if (decoder_) return;
  open_device(device);
  const Weights weights(open_safetensors(files_.folder / "model.safetensors"), device);
  encoder_.emplace(weights, config_);
  decoder_.emplace(weights, config_);
}

std::optional<std::string> Model::find_language(std::string_view name) const {
  name = trim(name);
  const std::string english_name = language_name(name);
  const auto& languages = config_.tokens.languages;
  if (languages.empty()) return english_name == "english" ? std::optional("en") : std::nullopt;

  std::string code = to_lower(name.substr(0, name.find_first_of("_-")));
  const auto* other = std::ranges::find_if(kOtherNames, [&](const auto& pair) { return pair.first == code; });
  if (other != kOtherNames.end()) code = other->second;
  if (languages.contains(code)) return code;
  for (const auto& [known, token] : languages) {
    if (language_name(known) == english_name) return known;
  }
  return std::nullopt;
}

std::vector<int> Model::encode(std::string_view text) const {
  const BpeTokenizer tokenizer(files_.folder, BpeTokenizer::Split::gpt2);  // Few requests need its merges.
  if (tokenizer.largest_id() >= config_.tokens.end) {
    throw bad_model_file((files_.folder / "vocab.json").string(), "has tokens that the model lacks");
  }
  return tokenizer.encode(text);
}

bool is_open(const std::optional<std::string>& language) { return !language || to_lower(trim(*language)) == "auto"; }

}  // namespace kinevox::whisper
