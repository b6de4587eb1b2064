// A transformer in GGUF, and the files that ComfyUI's users keep with one. Nothing here writes, or uses the network.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "hub/video_parts.h"

namespace kinevox {

using Folders = std::vector<std::filesystem::path>;

// Its version is told by its tensors, and whether it is guided by its name. Any other model is refused.
VideoEdition gguf_edition(const std::filesystem::path& file);

// Where the parts that go with the file may be: its folder, the one above, and the ComfyUI models folder that it is in.
Folders folders_around(const std::filesystem::path& file);

// LTX-2.3's video_vae, audio_vae or text_projection as a file of its own, by the names under which those are published.
std::optional<std::filesystem::path> find_split_part(const Folders& folders, VideoPart::Role role);

// The largest GGUF file of Gemma 3 12B in the first of the folders that has any.
std::optional<std::filesystem::path> find_gguf_gemma(const Folders& folders);

// Refuses a path that cannot be the text encoder of this version.
void check_text_encoder(const std::filesystem::path& place, LtxVersion version);

// How a transformer or a text encoder is stored, as far as its name, its GGUF header or its config.json tells.
VideoQuantization stored_quantization(const std::filesystem::path& place);

}  // namespace kinevox
