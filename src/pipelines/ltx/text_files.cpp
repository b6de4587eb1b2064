#include "pipelines/ltx/text_files.h"

#include "base/files.h"
#include "models/gemma/encoder.h"
#include "models/gemma/gguf.h"
#include "models/gemma/packed.h"
#include "pipelines/ltx/files.h"

namespace kinevox::ltx {
namespace {

namespace fs = std::filesystem;

GemmaFiles open_as_stored(const fs::path& place, Device device) {
  if (fs::is_directory(place)) {
    return {open_weights(place / "model.safetensors", device),
            gemma::parse_config(Config::load(place / "config.json"))};
  }
  if (is_gguf(place)) {
    const auto file = std::make_shared<const GgufFile>(place);
    return {root_of(gemma::gguf_weights(file), device), gemma::gguf_config(*file)};
  }
  const Weights weights = open_weights(place, device);
  return {weights, gemma::packed_config(weights)};
}

}  // namespace

GemmaTokenizer read_tokenizer(const fs::path& place) {
  if (const fs::path file = place / "tokenizer.json"; fs::is_directory(place)) return {read_file(file), file.string()};
  if (is_gguf(place)) return GemmaTokenizer(GgufFile(place));
  return {gemma::packed_tokenizer(open_weights(place, kHost)), place.string()};
}

GemmaFiles open_gemma(const fs::path& place, Device device, std::optional<Quantization> quantize) {
  GemmaFiles files = open_as_stored(place, device);
  if (quantize) files.weights = gemma::with_layers_in(*quantize, files.weights);
  return files;
}

}  // namespace kinevox::ltx
