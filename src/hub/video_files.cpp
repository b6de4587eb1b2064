#include "hub/video_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "hub/part.h"
#include "hub/repack.h"
#include "hub/safetensors_header.h"
#include "hub/video_gguf.h"
#include "request/checks.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using Source = LocatedPart::Source;

std::vector<fs::path> copies_in(const fs::path& folder, const VideoPart& part) {
  std::vector<fs::path> copies;
  if (std::error_code absent; !fs::is_directory(folder, absent)) return copies;
  for (const char* subfolder : kModelSubfolders) {
    const fs::path path = folder / subfolder / part.name();
    std::error_code absent;
    if (part.is_folder() ? fs::is_directory(path, absent) : fs::is_regular_file(path, absent)) copies.push_back(path);
  }
  return copies;
}

// In a folder that the user names, Lightricks' fp8 file stands in for a checkpoint of LTX-2.3 that is not there.
std::vector<fs::path> copies_in_named(const fs::path& folder, VideoPart part) {
  std::vector<fs::path> copies = copies_in(folder, part);
  if (!copies.empty() || part.role != VideoPart::Role::checkpoint) return copies;
  const bool guided = part == video_parts({.guided = true}).front();
  part.file = guided ? "ltx-2.3-22b-dev-fp8.safetensors" : "ltx-2.3-22b-distilled-fp8.safetensors";
  return copies_in(folder, part);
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

// The part, or else each of its files that is lacking.
std::vector<LocatedPart> locate_in(const fs::path& folder, const VideoPart& part) {
  const bool is_the_folder = part.role == VideoPart::Role::repack || part.role == VideoPart::Role::image_model ||
                             part.role == VideoPart::Role::whisper;
  const std::vector<fs::path> copies = is_the_folder ? std::vector{folder} : copies_in_named(folder, part);
  if (copies.empty()) return {{part, Source::lacking, folder / part.file}};
  std::vector<LocatedPart> lacking;
  for (const fs::path& file : files_of(part, copies.front())) {
    if (!fs::is_regular_file(file)) lacking.push_back({part, Source::lacking, file});
  }
  if (!lacking.empty()) return lacking;
  return {{part, Source::named_folder, path_of(part, copies.front())}};
}

bool is_in_folder(const ModelName& model, const VideoPart& part) {
  return model.type == ModelName::Type::video_folder && !copies_in(model.name, part).empty();
}

// A part from another repository than the model's own: the first of `choices` that is on disk, or else the first.
std::vector<LocatedPart> locate_any(const HubSettings& settings, const HubEvents& events, const ModelName& model,
                                    const std::vector<VideoPart>& choices) {
  for (const VideoPart& part : choices) {
    if (is_in_folder(model, part)) return locate_in(fs::absolute(model.name), part);
  }
  for (const VideoPart& part : choices) {
    if (LocatedPart found = locate_shared(settings, events, part); found.source != Source::hub) return {found};
  }
  return {{.part = choices.front()}};
}

LocatedPart in_place(VideoPart::Role role, const fs::path& path) {
  return {{.role = role}, Source::other_program, fs::absolute(path)};
}

// One of the parts that LTX-2.3's checkpoint has beside its transformer. That is not downloaded for the sake of one.
LocatedPart locate_split(const HubSettings& settings, const std::string& gguf, VideoPart::Role role,
                         std::string_view usual_name) {
  if (const auto file = find_split_part(settings.model_folders, role)) return in_place(role, *file);
  for (const bool guided : {false, true}) {
    const LocatedPart whole = locate_shared(settings, {}, video_parts({.guided = guided}).front());
    if (whole.source != Source::hub) return in_place(role, whole.path);
  }
  throw Error(
      {.code = ErrorCode::bad_model,
       .field = "model",
       .cause =
           fmt::format("{} holds only the transformer, and no whole file such as {} is near it.", gguf, usual_name),
       .remedy = "Put that beside it or in ComfyUI's folder for it, or run `kinevox pull ltx-2.3` for all the parts."});
}

// All but the text encoder.
std::vector<LocatedPart> locate_with_gguf(const HubSettings& settings, const HubEvents& events, const ModelName& model,
                                          bool encodes) {
  using enum VideoPart::Role;
  std::vector<LocatedPart> parts = {{{.role = transformer}, Source::named_folder, fs::absolute(model.name)}};
  if (model.edition.version == LtxVersion::v2_3) {
    parts.push_back(locate_split(settings, model.name, video_vae, "ltx-2.3_video_vae.safetensors"));
    parts.push_back(locate_split(settings, model.name, audio_vae, "ltx-2.3_audio_vae.safetensors"));
    if (encodes)
      parts.push_back(locate_split(settings, model.name, text_projection, "ltx-2.3_text_projection.safetensors"));
  }
  for (const VideoPart& part : model.parts()) {
    if (part.role != checkpoint && part.role != transformer) parts.push_back(locate_shared(settings, events, part));
  }
  return parts;
}

// Where Gemma 3 would have to be fetched, a GGUF file of it stands in: one in a named folder, or near a GGUF
// transformer.
std::vector<LocatedPart> locate_gemma_3(const HubSettings& settings, const HubEvents& events, const ModelName& model,
                                        const std::vector<VideoPart>& choices) {
  std::vector<LocatedPart> found = locate_any(settings, events, model, choices);
  if (found.front().source != Source::hub || model.type != ModelName::Type::video_folder) return found;
  const auto file = find_gguf_gemma(model.edition.gguf ? settings.model_folders : Folders{model.name});
  if (!file) return found;
  events.notice(fmt::format("Using the text encoder {}.", file->string()));
  return {in_place(VideoPart::Role::text_encoder, *file)};
}

// Of the official files. A guided model counts only if its transformer is there.
std::optional<VideoEdition> best_edition(const fs::path& folder, std::initializer_list<bool> guided_or_not) {
  std::optional<VideoEdition> best;
  std::int64_t least_lacking = 0;
  for (const bool guided : guided_or_not) {
    for (const LtxVersion version : {LtxVersion::v2_3, LtxVersion::v2_5}) {
      const std::vector<VideoPart> parts = video_parts({version, guided});
      bool any = false;
      std::int64_t lacking = 0;
      for (const VideoPart& part : parts) {
        const bool there = !copies_in_named(folder, part).empty();
        any = any || (there && (!guided || part == parts.front()));
        if (copies_in(folder, part).empty()) lacking += there ? 1 : part.bytes;  // BF16 files win over an fp8 one.
      }
      if (!any || (best && lacking >= least_lacking)) continue;
      best = {version, guided};
      least_lacking = lacking;
    }
  }
  return best;
}

}  // namespace

LocatedPart locate_shared(const HubSettings& settings, const HubEvents& events, const VideoPart& part) {
  if (const auto snapshot = find_whole(settings.cache, hub_part(part))) {
    return {part, Source::cache, path_in(*snapshot, part)};
  }
  std::vector<fs::path> folders = settings.model_folders;
  if (settings.first_model_folder) folders.insert(folders.begin(), settings.first_model_folder());
  for (const fs::path& folder : folders) {
    for (const fs::path& copy : copies_in(folder, part)) {
      if (is_usable(part, copy)) return {part, Source::other_program, path_of(part, copy)};
      events.notice(fmt::format("Not using {}, which is incomplete, unreadable or another model.", copy.string()));
    }
  }
  return {.part = part};
}

std::optional<VideoEdition> video_edition_in(const fs::path& folder) {
  const std::optional<VideoEdition> best = best_edition(folder, {false, true});
  const auto is_there = [&](const VideoPart& part) { return !copies_in_named(folder, part).empty(); };
  if (best && std::ranges::all_of(video_parts(*best), is_there)) return best;
  return is_repack(folder) ? VideoEdition{.mlx_repack = true} : best;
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

VideoModel LocatedVideo::model(const std::string& name) const {
  VideoModel model = edition.named(name);
  if (!is_whole()) return model;
  for (const LocatedPart& part : parts) set_path(model, part.part, part.path);
  if (!edition.mlx_repack) model.quantization = stored_quantization(model.transformer);
  model.text_quantization = stored_quantization(model.text_encoder);
  return model;
}

LocatedVideo locate_video(const HubSettings& given, const HubEvents& events, ModelName model, const VideoNeeds& needs) {
  HubSettings settings = given;
  if (model.edition.gguf) {
    const Folders around = folders_around(model.name);
    settings.model_folders.insert(settings.model_folders.begin(), around.begin(), around.end());
  }
  const bool named = model.entry == nullptr && !model.edition.gguf;
  if (named && model.is_video() && needs.guided)
    model.edition = best_edition(model.name, {true}).value_or(model.edition);
  LocatedVideo video{.edition = model.edition};
  const auto add = [&](const std::vector<LocatedPart>& parts) {
    video.parts.insert(video.parts.end(), parts.begin(), parts.end());
  };
  const auto add_own = [&](const VideoPart& part) {
    add(named ? locate_in(fs::absolute(model.name), part) : std::vector{locate_shared(settings, events, part)});
  };
  if (named && model.edition.mlx_repack) refuse_newer_repack(model.name);
  if (model.edition.gguf) {
    add(locate_with_gguf(settings, events, model, needs.text_encoder));
  } else {
    std::ranges::for_each(model.parts(), add_own);
  }
  if (!model.is_video()) return video;
  if (const LocatedPart& first = video.parts.front();
      model.edition.mlx_repack && first.source == Source::named_folder) {
    video.edition.quantization = repack_quantization(first.path);
  }

  if (needs.text_encoder && needs.named_text_encoder) {
    check_text_encoder(*needs.named_text_encoder, model.edition.version);
    add({in_place(VideoPart::Role::text_encoder, *needs.named_text_encoder)});
  } else if (needs.text_encoder) {
    const std::vector<VideoPart> encoders = text_encoders(video.edition);
    encoders.front().is_folder() ? add(locate_gemma_3(settings, events, model, encoders)) : add_own(encoders.front());
  }
  if (const LocatedPart& encoder = video.parts.back();
      encoder.part.repository == kPackedGemma3Repository && video.edition.quantization == Quantization::none) {
    events.notice(fmt::format("Using the 4-bit text encoder in {}, which is less exact than {}.", encoder.path.string(),
                              kGemma3Repository));
  }
  if (needs.control_lora) {
    const VideoPart lora = sole_part(kControlRepository);
    if (model.edition.version != LtxVersion::v2_3 && !is_in_folder(model, lora)) {
      throw refusal("control_lora", "The IC-LoRA that Kinevox knows for a control video was trained for LTX-2.3.",
                    "Give one for LTX-2.5, or use ltx-2.3.");
    }
    add(locate_any(settings, events, model, {lora}));
  }
  if (needs.depth_model) add(locate_any(settings, events, model, {sole_part(kDepthRepository)}));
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
