// Which of a repository's files a model needs, by the same rules for a folder and for the hub.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/config.h"
#include "hub/catalog.h"

namespace kinevox {

class FileSet {
 public:
  virtual ~FileSet() = default;

  virtual bool has(const std::string& file) = 0;
  virtual Config config(const std::string& file) = 0;
};

class LocalFiles : public FileSet {
 public:
  explicit LocalFiles(std::filesystem::path folder) : folder_(std::move(folder)) {}

  bool has(const std::string& file) override;
  Config config(const std::string& file) override { return Config::load(folder_ / file); }

 private:
  std::filesystem::path folder_;
};

inline constexpr const char* kCodecFolder = "speech_tokenizer";

inline constexpr const char* kImageIndex = "model_index.json";

inline constexpr const char* kRepackConfig = "embedded_config.json";
inline constexpr const char* kRepackVideoVae = "vae_decoder.safetensors";
inline constexpr const char* kRepackAudioVae = "audio_vae.safetensors";
inline constexpr const char* kRepackUpscaler = "spatial_upscaler_x2_v1_1.safetensors";
inline constexpr const char* kRepackTransformer = "transformer-distilled-1.1.safetensors";
inline constexpr const char* kOlderRepackTransformer = "transformer-distilled.safetensors";

// These give the files that must be there and the optional ones that are, with the weights last. So a download in that
// order which was cut short is never taken for a whole model that just lacks an optional file.
std::vector<std::string> speech_files(FileSet& files);
std::vector<std::string> codec_files(FileSet& files);
std::vector<std::string> gemma3_files(FileSet& files);
std::vector<std::string> packed_gemma3_files(FileSet& files);
std::vector<std::string> dpt_files(FileSet& files);
std::vector<std::string> z_image_files(FileSet& files);
std::vector<std::string> whisper_files(FileSet& files);
std::vector<std::string> repack_files(FileSet& files);  // Of an MLX repack of LTX-2.3. Its transformer is the last.

// Whether a Qwen3-TTS model brings its codec.
bool has_own_codec(FileSet& files);

// The kind of Qwen3-TTS or VibeVoice that a config.json describes. Any other model is a bad_model error that calls it
// `name`.
ModelKind speech_kind(const Config& config, std::string_view name);

// Whether a file's name, which came from the network, stays inside its repository on every system.
bool is_safe_path(std::string_view path);

}  // namespace kinevox
