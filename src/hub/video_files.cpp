#include "hub/video_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "hub/part.h"
#include "hub/repack.h"
#include "hub/safetensors_header.h"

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
  for (const std::string& file : part.files(local)) files.push_back(copy / file);
  return files;
}

fs::path path_of(const VideoPart& part, const fs::path& copy) {
  return part.role == VideoPart::Role::repack ? files_of(part, copy).back() : copy;
}

// Browsers and other programs may give a download its final name before it is whole. Nor does the name of a repack's
// folder vouch for its precision.
bool is_usable(const VideoPart& part, const fs::path& copy) {
  const auto is_whole = [](const fs::path& file) {
    return file.extension() == ".safetensors" ? header_if_whole(file).has_value() : fs::is_regular_file(file);
  };
  try {
    return std::ranges::all_of(files_of(part, copy), is_whole) &&
           (part.role != VideoPart::Role::repack ||
            repack_quantization(path_of(part, copy)) == edition_of(part.repository).quantization);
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
      if (is_usable(part, copy)) return {part, Source::other_program, path_of(part, copy)};
      events.notice(fmt::format("Not using {}, which is incomplete, unreadable or another model.", copy.string()));
    }
  }
  return {.part = part};
}

// The part, or else each of its files that is lacking.
std::vector<LocatedPart> locate_in(const fs::path& folder, const VideoPart& part) {
  const std::vector<fs::path> copies =
      part.role == VideoPart::Role::repack ? std::vector{folder} : copies_in(folder, part);
  if (copies.empty()) return {{part, Source::lacking, folder / part.file}};
  std::vector<LocatedPart> lacking;
  for (const fs::path& file : files_of(part, copies.front())) {
    if (!fs::is_regular_file(file)) lacking.push_back({part, Source::lacking, file});
  }
  if (!lacking.empty()) return lacking;
  return {{part, Source::named_folder, path_of(part, copies.front())}};
}

std::vector<LocatedPart> locate_text_encoder(const HubSettings& settings, const HubEvents& events,
                                             const ModelName& model, const std::vector<VideoPart>& encoders) {
  if (model.type == ModelName::Type::video_folder) {
    for (const VideoPart& part : encoders) {
      if (!part.is_folder() || !copies_in(model.name, part).empty()) return locate_in(fs::absolute(model.name), part);
    }
  }
  for (const VideoPart& part : encoders) {
    if (LocatedPart found = locate_shared(settings, events, part); found.source != Source::hub) return {found};
  }
  return {{.part = encoders.front()}};
}

}  // namespace

std::optional<VideoEdition> video_edition_in(const fs::path& folder) {
  std::optional<VideoEdition> best;
  std::int64_t least_lacking = 0;
  for (const LtxVersion version : {LtxVersion::v2_3, LtxVersion::v2_5}) {
    bool any = false;
    std::int64_t lacking = 0;
    for (const VideoPart& part : video_parts({version})) {
      const bool there = !copies_in(folder, part).empty();
      any = any || there;
      if (!there) lacking += part.bytes;
    }
    if (!any || (best && lacking >= least_lacking)) continue;
    best = {version};
    least_lacking = lacking;
  }
  if ((!best || least_lacking > 0) && is_repack(folder)) return VideoEdition{.mlx_repack = true};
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
  LocatedVideo video{.edition = model.edition};
  const auto add = [&](const std::vector<LocatedPart>& parts) {
    video.parts.insert(video.parts.end(), parts.begin(), parts.end());
  };
  const bool named = model.type == ModelName::Type::video_folder;
  if (named && model.edition.mlx_repack) refuse_newer_repack(model.name);
  for (const VideoPart& part : video_parts(model.edition)) {
    add(named ? locate_in(fs::absolute(model.name), part) : std::vector{locate_shared(settings, events, part)});
  }
  if (const LocatedPart& first = video.parts.front();
      model.edition.mlx_repack && first.source == Source::named_folder) {
    video.edition.quantization = repack_quantization(first.path);
  }
  if (!text_encoder) return video;

  add(locate_text_encoder(settings, events, model, text_encoders(video.edition)));
  if (const LocatedPart& encoder = video.parts.back();
      encoder.part.repository == kPackedGemma3Repository && video.edition.quantization == Quantization::none) {
    events.notice(fmt::format("Using the 4-bit text encoder in {}, which is less exact than {}.", encoder.path.string(),
                              kGemma3Repository));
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
