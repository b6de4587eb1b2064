#include "pipelines/qwen3_tts/model.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <string>

#include "base/files.h"
#include "models/qwen3_tts/codec_encoder.h"
#include "models/qwen3_tts/speaker_encoder.h"
#include "tensor/engine.h"
#include "weights/safetensors.h"

namespace kinevox::qwen3_tts {
namespace {

Quantization default_quantization(const Weights& checkpoint, const ModelConfig& config) {
  const Quantization stored = Talker::stored_quantization(checkpoint, config);
  return stored == Quantization::none && prefers_quantized(checkpoint.device()) ? Quantization::eight_bits : stored;
}

// Reading the weights to hash them would take longer than the encoders do.
std::string fingerprint_of(const SpeechModel& files, Device device) {
  std::set<std::string> stamps;
  for (const std::filesystem::path& folder : {files.path, files.codec}) {
    for (const std::filesystem::directory_entry& file : std::filesystem::directory_iterator(folder)) {
      if (file.path().extension() != ".safetensors" && file.path().filename() != "config.json") continue;
      if (!file.is_regular_file()) continue;
      stamps.insert(file_stamp(file.path()));
    }
  }
  const EngineInfo engine = engine_info();
  return fmt::format("{} {} {} {} {}\n{}", engine.name, engine.version, engine.cpu_kernels, engine.threads,
                     to_string(device), fmt::join(stamps, "\n"));
}

Tensor to_column(std::span<const float> samples, Device device) {
  return from_floats(samples, {std::ssize(samples), 1}, device);
}

// Beside a talker of 4 bits, the vocoder is most of a CPU's time, and its 16-bit products are not what is heard.
CodecConfig codec_beside(Quantization talker, CodecConfig codec) {
  codec.decoder.half = talker == Quantization::four_bits;
  return codec;
}

}  // namespace

Description describe(const SpeechModel& files) {
  const Config config = Config::load(files.path / "config.json");
  const ModelConfig model = parse_model_config(config);
  const std::filesystem::path generation = files.path / "generation_config.json";
  return {.files = files,
          .model = model,
          .codec = parse_codec_config(Config::load(files.codec / "config.json"), model),
          .generation = exists(generation) ? parse_generation_config(Config::load(generation)) : GenerationConfig(),
          // Some conversions leave out the published ids.
          .turn_start = config["im_start_token_id"].value_or(151644),
          .turn_end = config["im_end_token_id"].value_or(151645)};
}

Model::Model(const Description& description, Device device, std::optional<Quantization> quantize)
    : description_(description),
      checkpoint_(open_safetensors(description.files.path / "model.safetensors"), device),
      codec_checkpoint_(open_safetensors(description.files.codec / "model.safetensors"), device),
      fingerprint_(fingerprint_of(description.files, device)),
      tokenizer_(description.files.path),
      quantization_(quantize ? *quantize : default_quantization(checkpoint_, description.model)),
      codec_(codec_checkpoint_, codec_beside(quantization_, description.codec)),
      talker_(checkpoint_.with(quantization_), description.model) {
  if (tokenizer_.largest_id() >= description.model.text_vocabulary) {
    throw bad_model_file((description.files.path / "vocab.json").string(), "has more tokens than the model knows");
  }
}

std::vector<int> Model::role_ids() const {
  std::vector<int> ids = text_ids("assistant\n");
  ids.insert(ids.begin(), description_.turn_start);
  return ids;
}

std::vector<int> Model::instruction_ids(std::string_view instruction) const {
  std::vector<int> ids = text_ids(std::string("user\n").append(instruction));
  ids.insert(ids.begin(), description_.turn_start);
  ids.insert(ids.end(), {description_.turn_end, text_ids("\n").front()});
  return ids;
}

Tensor Model::speaker_vector(std::span<const float> recording) const {
  return SpeakerEncoder(checkpoint_, description_.model.speaker_encoder)(to_column(recording, checkpoint_.device()));
}

std::vector<Frame> Model::encode(std::span<const float> recording) const {
  return CodecEncoder(codec_checkpoint_, description_.codec)(to_column(recording, codec_checkpoint_.device()));
}

}  // namespace kinevox::qwen3_tts
