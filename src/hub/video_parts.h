// What an LTX model is made of. Each official file is a part of its own, since each may be in another place. Gemma 3
// and an MLX repack are folders of several. Z-Image and Whisper are found and fetched in the same way, as models of one
// such part.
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
inline constexpr std::string_view kControlRepository = "Lightricks/LTX-2.3-22b-IC-LoRA-Union-Control";
inline constexpr std::string_view kDepthRepository = "Intel/dpt-hybrid-midas";
inline constexpr std::string_view kImageRepository = "Tongyi-MAI/Z-Image-Turbo";

// A model, and the form that its files have. Most members are those of VideoModel.
struct VideoEdition {
  LtxVersion version = LtxVersion::v2_3;
  bool guided = false;
  bool mlx_repack = false;
  Quantization quantization = Quantization::none;  // Of a repack.
  bool gguf = false;                               // The transformer is a GGUF file, which the user has named.

  // With no paths yet.
  VideoModel named(const std::string& name) const {
    return {.version = version,
            .name = name,
            .guided = guided,
            .mlx_repack = mlx_repack,
            .quantization = for_video(quantization)};
  }
};

// `repository` is that of a video model of the catalog. Of its two, this is the distilled one.
VideoEdition edition_of(std::string_view repository);

struct VideoPart {
  enum class Role {
    checkpoint,
    repack,
    transformer,
    video_vae,
    audio_vae,
    upscaler,
    duration_head,
    distilled_lora,
    text_projection,
    text_encoder,
    control_lora,
    depth_model,
    image_model,
    whisper
  };

  Role role;
  std::string_view repository;
  std::string_view file;  // Empty if the part is the whole repository.
  std::int64_t bytes = 0;
  std::vector<std::string> (*files)(FileSet&) = nullptr;  // Of a whole repository, those that are needed.

  bool is_folder() const { return file.empty(); }

  bool operator==(const VideoPart&) const = default;

  // Of the file or the folder, wherever it is kept.
  std::filesystem::path name() const { return std::filesystem::path(is_folder() ? repository : file).filename(); }
};

// Those of every clip, but for the text encoder. The part with the transformer comes first.
std::vector<VideoPart> video_parts(const VideoEdition& edition);

// The one to fetch, and then any other that serves if it is on disk.
std::vector<VideoPart> text_encoders(const VideoEdition& edition);

// All that is taken from the repository of the control IC-LoRA, DPT, Z-Image or a Whisper of the catalog.
VideoPart sole_part(std::string_view repository);

// Records in `model` that the part is at `path`, which for a repack is its transformer's file.
void set_path(VideoModel& model, const VideoPart& part, const std::filesystem::path& path);

}  // namespace kinevox
