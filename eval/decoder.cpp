// Runs the shared decoder on a Llama checkpoint with tied embeddings, and writes the logits of every position.
//
// usage: eval-decoder FOLDER DEVICE QUANTIZE OUTPUT ID...
// The first ids go in at once and the rest one by one, as a prompt and speech do. OUTPUT is raw float32.
#include "nn/decoder.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "bench/driver.h"
#include "tensor/engine.h"
#include "weights/safetensors.h"

namespace kinevox {
namespace {

constexpr int kPromptLength = 64;

void run(const std::vector<std::string>& arguments) {
  const std::filesystem::path folder = arguments.at(0);
  const Device device = parse_device(arguments.at(1)).value();
  open_device(device);
  const Config json = Config::load(folder / "config.json");
  const DecoderConfig config = parse_decoder_config(json);
  const int width = config.attention.width;
  const int vocabulary = json["vocab_size"].size();
  const Weights w =
      Weights(open_safetensors(folder / "model.safetensors"), device).with(parse_quantization(arguments.at(2))) /
      "model";
  const Decoder decoder(w, config);
  const Tensor embedding = (w / "embed_tokens").tensor("weight", {vocabulary, width});
  const Linear head(w.sensitive() / "embed_tokens", {.in = width, .out = vocabulary});

  const Descriptor output = open_file(arguments.at(3), O_WRONLY | O_CREAT | O_TRUNC);
  std::vector<int> ids;
  for (std::size_t i = 4; i < arguments.size(); ++i) ids.push_back(std::stoi(arguments[i]));
  const int length = static_cast<int>(ids.size());
  KvCache cache = decoder.make_cache(length);
  for (int start = 0, count = std::min(kPromptLength, length); start < length; start += count, count = 1) {
    const Tensor x = take_rows(embedding, from_ints(std::span(ids).subspan(start, count), device));
    const Tensor h = decoder(x, from_ints({&start, 1}, device), cache);
    const std::vector<float> logits = to_floats(head(h, decoder.norm().fused()));
    write_all(output.get(), {reinterpret_cast<const char*>(logits.data()), logits.size() * sizeof(float)},
              arguments[3]);
  }
  fmt::print("{{\"kernels\": \"{}\"}}\n", engine_info().cpu_kernels);
}

}  // namespace
}  // namespace kinevox

int main(int argc, char** argv) { return kinevox::run_driver(kinevox::run, argc, argv); }
