#include "hub/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "hub/wording.h"

namespace kinevox {
namespace {

struct Listing {
  void add_if_there(FileSet& files, const std::string& file) {
    if (files.has(file)) small.push_back(file);
  }

  void add_weights(FileSet& files, const std::string& prefix, const char* name = "model.safetensors") {
    const std::string whole = prefix + name;
    const std::string index = whole + ".index.json";
    if (files.has(whole) || !files.has(index)) {
      weights.insert(whole);
      return;
    }
    small.push_back(index);
    const Config shards = files.config(index)["weight_map"];
    const std::vector<std::string> tensors = shards.keys();
    if (tensors.empty()) throw shards.unfit("which lists no tensors");
    for (const std::string& tensor : tensors) {
      const auto shard = shards[tensor].as<std::string>();
      if (!is_safe_path(shard)) throw shards[tensor].unfit("which is not a file of the model");
      weights.insert(prefix + shard);
    }
  }

  void add_codec(FileSet& files, const std::string& prefix) {
    small.push_back(prefix + "config.json");
    add_if_there(files, prefix + "preprocessor_config.json");
    add_weights(files, prefix);
  }

  std::vector<std::string> all() const {
    std::vector<std::string> files = small;
    files.insert(files.end(), weights.begin(), weights.end());
    return files;
  }

  std::vector<std::string> small;
  std::set<std::string> weights;
};

std::vector<std::string> qwen3_tts_files(FileSet& files) {
  Listing listing{.small = {"config.json", "vocab.json", "merges.txt"}};
  // With the preprocessor's config, a few bytes, the download also serves the official Python package.
  for (const char* file : {"tokenizer_config.json", "generation_config.json", "preprocessor_config.json"}) {
    listing.add_if_there(files, file);
  }
  listing.add_weights(files, "");
  if (has_own_codec(files)) listing.add_codec(files, fmt::format("{}/", kCodecFolder));
  return listing.all();
}

std::vector<std::string> vibevoice_files(FileSet& files) {
  Listing listing{.small = {"config.json"}};
  listing.add_if_there(files, "preprocessor_config.json");
  listing.add_weights(files, "");
  return listing.all();
}

bool is_vibevoice(const Config& config) {
  return config["model_type"].value_or<std::string>("") == "vibevoice_streaming";
}

Error other_kind(std::string_view name, std::string_view what) {
  return Error({.code = ErrorCode::bad_model,
                .field = "model",
                .cause = fmt::format("{} is {}; choose a model that `kinevox list` shows.", name, what)});
}

}  // namespace

bool LocalFiles::has(const std::string& file) { return std::filesystem::is_regular_file(folder_ / file); }

std::vector<std::string> speech_files(FileSet& files) {
  const bool vibevoice = files.has("config.json") && is_vibevoice(files.config("config.json"));
  return vibevoice ? vibevoice_files(files) : qwen3_tts_files(files);
}

std::vector<std::string> codec_files(FileSet& files) {
  Listing listing;
  listing.add_codec(files, "");
  return listing.all();
}

std::vector<std::string> gemma3_files(FileSet& files) {
  Listing listing{.small = {"config.json", "tokenizer.json"}};
  listing.add_weights(files, "");
  return listing.all();
}

// Its index is of no use: it lists the five shards of the unquantised model.
std::vector<std::string> packed_gemma3_files(FileSet& /*files*/) {
  return {"config.json", "tokenizer.json", "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"};
}

std::vector<std::string> dpt_files(FileSet& files) {
  Listing listing{.small = {"config.json"}};
  listing.add_if_there(files, "preprocessor_config.json");
  listing.weights.insert(files.has("model.safetensors") ? "model.safetensors" : "pytorch_model.bin");
  return listing.all();
}

std::vector<std::string> z_image_files(FileSet& files) {
  Listing listing{.small = {kImageIndex, "text_encoder/config.json", "transformer/config.json", "vae/config.json",
                            "tokenizer/vocab.json", "tokenizer/merges.txt", "tokenizer/tokenizer_config.json"}};
  // With these, the download also serves diffusers.
  for (const char* file : {"tokenizer/tokenizer.json", "scheduler/scheduler_config.json"})
    listing.add_if_there(files, file);
  listing.add_weights(files, "text_encoder/");
  for (const char* part : {"transformer/", "vae/"})
    listing.add_weights(files, part, "diffusion_pytorch_model.safetensors");
  return listing.all();
}

std::vector<std::string> whisper_files(FileSet& files) {
  Listing listing{.small = {"config.json", "generation_config.json", "vocab.json", "merges.txt"}};
  listing.add_weights(files, "");
  return listing.all();
}

std::vector<std::string> repack_files(FileSet& files) {
  const bool older = !files.has(kRepackTransformer) && files.has(kOlderRepackTransformer);
  return {kRepackConfig,
          "connector.safetensors",
          "vae_encoder.safetensors",
          kRepackVideoVae,
          kRepackAudioVae,
          "vocoder.safetensors",
          kRepackUpscaler,
          older ? kOlderRepackTransformer : kRepackTransformer};
}

bool has_own_codec(FileSet& files) {
  return files.has(fmt::format("{}/config.json", kCodecFolder)) ||
         files.has(fmt::format("{}/model.safetensors", kCodecFolder));
}

ModelKind speech_kind(const Config& config, std::string_view name) {
  const auto type = config["model_type"].value_or<std::string>("");
  if (type.starts_with("qwen3_tts_tokenizer")) throw other_kind(name, "only the codec of Qwen3-TTS and cannot speak");
  if (is_vibevoice(config)) return {ModelKind::Variant::vibevoice};
  if (type == "vibevoice") throw other_kind(name, "a long-form model of VibeVoice, which Kinevox does not run");
  if (type.empty()) throw other_kind(name, "not a speech model (its config.json has no model_type)");
  if (type != "qwen3_tts")
    throw other_kind(name, fmt::format("a '{}' model, not Qwen3-TTS or VibeVoice Realtime", printable(type)));

  // The MLX conversion by aufklarer states no variant, and its size in a way of its own.
  const bool small = config["tts_model_size"].value_or<std::string>("") == "0b6" ||
                     config["model_size"].value_or<std::string>("") == "0.6B";
  const auto stated = config["tts_model_type"].value_or<std::string>("base");
  using enum ModelKind::Variant;
  for (const ModelKind::Variant variant : {base, custom_voice, voice_design}) {
    if (stated == to_string(variant)) return {variant, small};
  }
  throw config["tts_model_type"].unfit("which is not base, custom_voice or voice_design");
}

bool is_safe_path(std::string_view path) {
  const auto forbidden = [](unsigned char c) { return c < ' ' || c == '\\' || c == ':'; };
  if (path.size() > 255 || std::ranges::any_of(path, forbidden)) return false;
  const std::string framed = fmt::format("/{}/", path);
  return std::ranges::none_of(std::array{"//", "/./", "/../"},
                              [&](const char* segment) { return framed.find(segment) != std::string::npos; });
}

}  // namespace kinevox
