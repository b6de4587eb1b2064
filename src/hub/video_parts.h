// What an LTX model is made of. Each official file is a part of its own, since each may be in another place. Gemma 3
// and an MLX repack are folders of several.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "hub/layout.h"
#include "request/video.h"

namespace kinevox {

inline constexpr std::string_view kGemma3Repository = "Lightricks/gemma-3-12b-it-qat-q4_0-unquantized";
inline constexpr std::string_view kPackedGemma3Repository = "mlx-community/gemma-3-12b-it-4bit";
inline constexpr std::string_view kRepackRepository = "dgrauet/ltx-2.3-mlx";
inline constexpr std::string_view kRepack8Repository = "dgrauet/ltx-2.3-mlx-q8";
inline constexpr std::string_view kRepack4Repository = "dgrauet/ltx-2.3-mlx-q4";

// A model, and the form that its files have. The members are those of VideoModel.
struct VideoEdition {
  LtxVersion version = LtxVersion::v2_3;
  bool mlx_repack = false;
  Quantization quantization = Quantization::none;

  // With no paths yet.
  VideoModel named(const std::string& name) const {
    return {.version = version, .name = name, .mlx_repack = mlx_repack, .quantization = quantization};
  }
};

// `repository` is that of a video model of the catalog.
VideoEdition edition_of(std::string_view repository);

struct VideoPart {
  enum class Role { checkpoint, repack, transformer, video_vae, audio_vae, upscaler, duration_head, text_encoder };

  Role role;
  std::string_view repository;
  std::string_view file;  // Empty if the part is the whole repository.
  std::int64_t bytes = 0;
  std::vector<std::string> (*files)(FileSet&) = nullptr;  // Of a whole repository, those that are needed.

  bool is_folder() const { return file.empty(); }

  // Of the file or the folder, wherever it is kept.
  std::filesystem::path name() const { return std::filesystem::path(is_folder() ? repository : file).filename(); }
};

// All but the text encoder. The part with the transformer comes first.
std::vector<VideoPart> video_parts(const VideoEdition& edition);

// The one to fetch, and then any other that serves if it is on disk.
std::vector<VideoPart> text_encoders(const VideoEdition& edition);

// Records in `model` that the part is at `path`, which for a repack is its transformer's file.
void set_path(VideoModel& model, const VideoPart& part, const std::filesystem::path& path);

// What a user agrees to by downloading from a repository, in whole sentences.
std::string terms_of(std::string_view repository);

}  // namespace kinevox
