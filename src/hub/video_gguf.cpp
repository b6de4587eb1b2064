#include "hub/video_gguf.h"

#include <algorithm>
#include <cctype>

#include "base/gguf_file.h"
#include "base/wording.h"
#include "hub/safetensors_header.h"
#include "hub/video_files.h"
#include "request/checks.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

// A name's letters and digits, since its publishers punctuate it as they like.
std::string bare_name(const fs::path& file) {
  std::string name = lower_case(file.filename().string());
  std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0; });
  return name;
}

bool is_called(const fs::path& file, std::string_view words) {
  return bare_name(file).find(words) != std::string::npos;
}

// Sorted. ComfyUI's users often keep a model's files in a folder of their own within `vae` and the like.
std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const std::string_view subfolder : kModelSubfolders) {
    std::error_code failed;
    constexpr auto kOptions =
        fs::directory_options::follow_directory_symlink | fs::directory_options::skip_permission_denied;
    for (fs::recursive_directory_iterator entry(folder / subfolder, kOptions, failed), end; entry != end;
         entry.increment(failed)) {
      if (subfolder.empty() || entry.depth() > 0) entry.disable_recursion_pending();
      if (entry->is_regular_file(failed)) files.push_back(entry->path());
    }
  }
  std::ranges::sort(files);
  return files;
}

Error not_ltx(const fs::path& file, std::string_view what) {
  return Error({.code = ErrorCode::bad_model,
                .field = "model",
                .cause = fmt::format("{} is {}.", file.string(), what),
                .remedy = "Give the GGUF file of a transformer of LTX-2.3 or LTX-2.5."});
}

}  // namespace

VideoEdition gguf_edition(const fs::path& file) {
  const GgufFile gguf(file);
  const auto has = [&](std::string_view part) {
    return std::ranges::any_of(gguf.tensors(),
                               [&](const auto& tensor) { return tensor.first.find(part) != std::string::npos; });
  };
  if (gguf.text("general.architecture") == "gemma3") throw not_ltx(file, "a text encoder, which --text-encoder takes");
  if (!has("audio_patchify_proj.weight")) throw not_ltx(file, "not an LTX-2 transformer");
  if (has("caption_projection.")) throw not_ltx(file, "LTX-2.0, which Kinevox does not run");
  return {.version = has("keyframes_abs_pos_embedding") ? LtxVersion::v2_5 : LtxVersion::v2_3,
          .guided = is_called(file, "dev") && !is_called(file, "distill"),
          .gguf = true};
}

Folders folders_around(const fs::path& file) {
  const fs::path own = fs::absolute(file).lexically_normal().parent_path();
  Folders folders = {own, own.parent_path()};
  for (fs::path above = own.parent_path(); above.has_relative_path(); above = above.parent_path()) {
    if (above.filename() != "unet" && above.filename() != "diffusion_models") continue;
    folders.push_back(above.parent_path());
    break;
  }
  return folders;
}

std::optional<fs::path> find_split_part(const Folders& folders, VideoPart::Role role) {
  const auto fits = [&](const fs::path& file) {
    if (role == VideoPart::Role::video_vae) return is_called(file, "videovae");
    if (role == VideoPart::Role::audio_vae) return is_called(file, "audiovae");
    return is_called(file, "textprojection") || is_called(file, "embeddingsconnector");
  };
  for (const fs::path& folder : folders) {
    for (const fs::path& file : files_in(folder)) {
      if (file.extension() == ".safetensors" && is_called(file, "ltx23") && fits(file) && header_if_whole(file))
        return file;
    }
  }
  return std::nullopt;
}

std::optional<fs::path> find_gguf_gemma(const Folders& folders) {
  for (const fs::path& folder : folders) {
    std::vector<fs::path> files = files_in(folder);
    std::erase_if(files, [](const fs::path& file) {
      return !is_gguf(file) || !is_called(file, "gemma312b") || is_called(file, "mmproj");
    });
    if (!files.empty()) return std::ranges::max(files, {}, [](const fs::path& file) { return fs::file_size(file); });
  }
  return std::nullopt;
}

void check_text_encoder(const fs::path& place, LtxVersion version) {
  std::error_code absent;
  const bool is_file = fs::is_regular_file(place, absent);
  const bool is_gemma_3 = is_file ? is_gguf(place) : fs::exists(place / "config.json", absent);
  if (version == LtxVersion::v2_3 ? is_gemma_3 : is_file && !is_gemma_3) return;
  const bool newer = version == LtxVersion::v2_5;
  throw refusal("text_encoder",
                fs::exists(place, absent) ? fmt::format("{} is not a text encoder that Kinevox reads for LTX-{}.",
                                                        place.string(), newer ? "2.5" : "2.3")
                                          : fmt::format("There is no file or folder called {}.", place.string()),
                newer ? "Give the safetensors file of Lightricks' Gemma 4."
                      : "Give a .gguf file of Gemma 3, or its folder with config.json.");
}

VideoQuantization stored_quantization(const fs::path& place) {
  if (place.stem().string().ends_with("-fp8")) return VideoQuantization::fp8;
  if (std::error_code absent; !fs::is_directory(place, absent)) {
    return is_gguf(place) ? for_gguf(GgufFile(place).main_type()) : VideoQuantization::none;
  }
  const int bits = Config::load(place / "config.json")["quantization"]["bits"].value_or(0);
  return bits == 4 || bits == 8 ? for_video(static_cast<Quantization>(bits)) : VideoQuantization::none;
}

}  // namespace kinevox
