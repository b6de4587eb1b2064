#include "pipelines/vibevoice/model.h"

#include <string>

#include "text/unicode.h"
#include "text/utf8.h"
#include "weights/safetensors.h"

namespace kinevox::vibevoice {

Model::Model(const SpeechModel& files, const ModelConfig& config, Device device, Quantization quantization)
    : checkpoint_(open_safetensors(files.path / "model.safetensors"), device),
      tokenizer_(files.tokenizer),
      head_(checkpoint_, config),
      decoder_(checkpoint_, config),
      backbone_(checkpoint_.with(quantization), config),
      frames_(backbone_, head_),
      sound_(decoder_) {
  if (tokenizer_.largest_id() >= config.vocabulary) {
    throw bad_model_file((files.tokenizer / "vocab.json").string(), "has more tokens than the model knows");
  }
}

std::vector<int> Model::tokens(std::string_view text) const {
  std::string plain;
  for (text = trim(text); !text.empty();) {
    const char32_t c = take_utf8(text);
    append_utf8(plain, c == U'’' ? U'\'' : c == U'“' || c == U'”' ? U'"' : c);
  }
  return tokenizer_.encode(plain + '\n');
}

}  // namespace kinevox::vibevoice
