#include "hub/video_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "hub/part.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using Source = LocatedPart::Source;

// LTX Desktop keeps 2.3 at the top and 2.5 in a folder. The others are ComfyUI's, and include the repository's own.
constexpr std::array kSubfolders = {
    "",     "ltx-2.5", "checkpoints",           "diffusion_models", "unet", "text_encoders",
    "clip", "vae",     "latent_upscale_models", "model_patches"};

std::vector<fs::path> copies_in(const fs::path& folder, const VideoPart& part) {
  std::vector<fs::path> copies;
  if (std::error_code absent; !fs::is_directory(folder, absent)) return copies;
  for (const char* subfolder : kSubfolders) {
    const fs::path path = folder / subfolder / part.name();
    std::error_code absent;
    if (part.is_folder() ? fs::is_directory(path, absent) : fs::is_regular_file(path, absent)) copies.push_back(path);
  }
  return copies;
}

std::vector<fs::path> files_of(const VideoPart& part, const fs::path& copy) {
  if (!part.is_folder()) return {copy};
  LocalFiles local(copy);
  std::vector<fs::path> files;
  for (const std::string& file : gemma3_files(local)) files.push_back(copy / file);
  return files;
}

// A safetensors file starts with the length of its header, which says where each tensor ends.
bool holds_its_tensors(const fs::path& path) {
  const MappedFile file(path);
  std::uint64_t length = 0;
  if (file.bytes().size() < sizeof length) return false;
  std::memcpy(&length, file.bytes().data(), sizeof length);
  const std::span<const std::byte> rest = file.bytes().subspan(sizeof length);
  if (length > rest.size()) return false;
  const Config header = Config::parse({reinterpret_cast<const char*>(rest.data()), length}, path.string());
  return std::ranges::all_of(header.keys(), [&](const std::string& tensor) {
    const std::vector<Config> offsets = header[tensor]["data_offsets"].items();
    return offsets.empty() || offsets.back().as<double>() <= static_cast<double>(rest.size() - length);
  });
}

// Browsers and other programs may give a download its final name before it is whole.
bool is_finished(const VideoPart& part, const fs::path& copy) {
  try {
    return std::ranges::all_of(files_of(part, copy), [](const fs::path& file) {
      return file.extension() == ".safetensors" ? holds_its_tensors(file) : fs::is_regular_file(file);
    });
  } catch (const std::runtime_error&) {
    return false;
  }
}

LocatedPart locate_shared(const HubSettings& settings, const HubEvents& events, const VideoPart& part) {
  if (const auto snapshot = find_whole(settings.cache, hub_part(part))) {
    return {part, Source::cache, path_in(*snapshot, part)};
  }
  for (const fs::path& folder : settings.model_folders) {
    for (const fs::path& copy : copies_in(folder, part)) {
      if (is_finished(part, copy)) return {part, Source::other_program, copy};
      events.notice(fmt::format("Not using {}, which is incomplete or cannot be read.", copy.string()));
    }
  }
  return {.part = part};
}

LocatedPart locate_in(const fs::path& folder, const VideoPart& part) {
  const std::vector<fs::path> copies = copies_in(folder, part);
  if (copies.empty()) return {part, Source::lacking, folder / part.file};
  for (const fs::path& file : files_of(part, copies.front())) {
    if (!fs::is_regular_file(file)) return {part, Source::lacking, file};
  }
  return {part, Source::named_folder, copies.front()};
}

}  // namespace

std::optional<LtxVersion> video_version_in(const fs::path& folder) {
  std::optional<LtxVersion> best;
  std::int64_t least_lacking = 0;
  for (const LtxVersion version : {LtxVersion::v2_3, LtxVersion::v2_5}) {
    bool any = false;
    std::int64_t lacking = 0;
    for (const VideoPart& part : video_parts(version, /*text_encoder=*/false)) {
      const bool there = !copies_in(folder, part).empty();
      any = any || there;
      if (!there) lacking += part.bytes;
    }
    if (!any || (best && lacking >= least_lacking)) continue;
    best = version;
    least_lacking = lacking;
  }
  return best;
}

bool LocatedVideo::is_whole() const {
  return std::ranges::none_of(
      parts, [](const LocatedPart& part) { return part.source == Source::hub || part.source == Source::lacking; });
}

std::vector<fs::path> LocatedVideo::of_other_programs() const {
  std::vector<fs::path> paths;
  for (const LocatedPart& part : parts) {
    if (part.source == Source::other_program) paths.push_back(part.path);
  }
  return paths;
}

LocatedVideo locate_video(const HubSettings& settings, const HubEvents& events, const ModelName& model,
                          bool text_encoder) {
  LocatedVideo video{.version = model.version};
  for (const VideoPart& part : video_parts(model.version, text_encoder)) {
    const bool named =
        model.type == ModelName::Type::video_folder && !(part.is_folder() && copies_in(model.name, part).empty());
    video.parts.push_back(named ? locate_in(fs::absolute(model.name), part) : locate_shared(settings, events, part));
  }
  return video;
}

void check_nothing_lacks(const std::string& name, const LocatedVideo& located) {
  std::vector<std::string> lacking;
  for (const auto& [part, source, path] : located.parts) {
    if (source == Source::lacking) lacking.push_back(path.lexically_relative(fs::absolute(name)).string());
  }
  if (!lacking.empty()) {
    throw Error({.code = ErrorCode::bad_model,
                 .field = "model",
                 .cause = fmt::format("{} lacks {}.", name, fmt::join(lacking, ", ")),
                 .remedy = "Add what is missing, or give a name from `kinevox list`, which is downloaded."});
  }
}

}  // namespace kinevox
