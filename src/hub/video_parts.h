// What an LTX model is made of. Each file is a part of its own, since each may be in another place; only Gemma 3 is a
// folder of several.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "request/video.h"

namespace kinevox {

inline constexpr std::string_view kGemma3Repository = "Lightricks/gemma-3-12b-it-qat-q4_0-unquantized";

struct VideoPart {
  enum class Role { checkpoint, transformer, video_vae, audio_vae, upscaler, duration_head, text_encoder };

  Role role;
  std::string_view repository;
  std::string_view file;  // Empty if the part is the whole repository.
  std::int64_t bytes = 0;

  bool is_folder() const { return file.empty(); }

  // Of the file or the folder, wherever it is kept.
  std::filesystem::path name() const { return std::filesystem::path(is_folder() ? repository : file).filename(); }
};

// The transformer's file comes first.
std::vector<VideoPart> video_parts(LtxVersion version, bool text_encoder);

// Records in `model` that the part is at `path`.
void set_path(VideoModel& model, const VideoPart& part, const std::filesystem::path& path);

// What a user agrees to by downloading from a repository, in whole sentences.
std::string terms_of(std::string_view repository);

}  // namespace kinevox
