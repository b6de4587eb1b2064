#include "hub/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>
#include <vector>

#include "base/config.h"
#include "base/gguf_file.h"
#include "hub/video_files.h"
#include "hub/video_gguf.h"
#include "hub/wording.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using Type = ModelName::Type;

bool is_id_part(std::string_view part) {
  constexpr std::string_view kMarks = "-.";
  const auto is_allowed = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '-' ||
           c == '.';
  };
  return !part.empty() && part.size() <= 96 && std::ranges::all_of(part, is_allowed) &&
         kMarks.find(part.front()) == kMarks.npos && kMarks.find(part.back()) == kMarks.npos &&
         part.find("--") == part.npos && part.find("..") == part.npos;
}

bool is_hub_id(std::string_view name) {
  const std::size_t slash = name.find('/');
  return slash != name.npos && is_id_part(name.substr(0, slash)) && is_id_part(name.substr(slash + 1)) &&
         !name.ends_with(".git");
}

bool is_voice_file(const std::string& name) {
  const std::string lower = lower_case(name);
  return lower.ends_with(".onnx") || lower.ends_with(".onnx.json");
}

Error not_a_model(const std::string& path, std::string_view problem) {
  return Error({.code = ErrorCode::bad_model, .field = "model", .cause = fmt::format("{} {}.", path, problem)});
}

Error folder_without_config(const std::string& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".onnx") {
      return not_a_model(folder,
                         fmt::format("is a folder, and a Piper voice is a file; give {}", entry.path().string()));
    }
  }
  return not_a_model(folder, "has no config.json, so it is not a speech model; give the folder that holds that file");
}

// By its alias, its hub id or the name of its checkpoint, which a folder may hold.
void refuse_ltx_2_0(const std::string& name) {
  constexpr std::array<std::string_view, 4> kNames = {"ltx-2", "ltx2", "ltx-2.0", "lightricks/ltx-2"};
  const auto is_checkpoint = [](const fs::path& path) { return path.filename().string().starts_with("ltx-2-19b"); };
  std::error_code not_a_folder;
  if (std::ranges::find(kNames, lower_case(name)) != kNames.end() || is_checkpoint(name) ||
      std::any_of(fs::directory_iterator(name, not_a_folder), fs::directory_iterator(), is_checkpoint)) {
    throw not_a_model(name, "is LTX-2.0, which Kinevox does not run; use ltx-2.3 or ltx-2.5");
  }
}

// A GGUF transformer stands for the folders around it.
std::optional<ModelName> parse_video_folder(const std::string& name) {
  if (std::error_code absent; is_gguf(name) && fs::is_regular_file(name, absent)) {
    return ModelName{.type = Type::video_folder, .name = name, .edition = gguf_edition(name)};
  }
  if (std::error_code absent; !fs::is_directory(name, absent)) return std::nullopt;
  const std::optional<VideoEdition> edition = video_edition_in(name);
  if (!edition) return std::nullopt;
  return ModelName{.type = Type::video_folder, .name = name, .edition = *edition};
}

std::optional<ModelName> parse_image_folder(const std::string& name) {
  const fs::path index = fs::path(name) / kImageIndex;
  if (std::error_code absent; !fs::is_regular_file(index, absent)) return std::nullopt;
  const auto pipeline = Config::load(index)["_class_name"].value_or<std::string>("");
  if (pipeline.starts_with("ZImage")) return ModelName{Type::image_folder, name};
  throw not_a_model(
      name, fmt::format("is diffusers' {}, and the only model that Kinevox reads in that layout is Z-Image-Turbo",
                        printable(pipeline.empty() ? "layout" : pipeline)));
}

std::optional<ModelName> parse_whisper_folder(const std::string& name) {
  const fs::path config = fs::path(name) / "config.json";
  if (std::error_code absent; !fs::is_regular_file(config, absent)) return std::nullopt;
  if (Config::load(config)["model_type"].value_or<std::string>("") != "whisper") return std::nullopt;
  return ModelName{Type::whisper_folder, name};
}

// A folder or an alias of any model but one that speaks.
std::optional<ModelName> parse_other_name(const std::string& name) {
  if (const auto folder = parse_whisper_folder(name)) return folder;
  if (const auto folder = parse_video_folder(name)) return folder;
  if (const auto folder = parse_image_folder(name)) return folder;
  const CatalogEntry* entry = find_in_catalog(name);
  return entry != nullptr && !entry->kind.is_speech() ? parse_hub_name(name) : std::nullopt;
}

bool is_speech_model(const std::string& name) {
  const fs::path config = fs::path(name) / "config.json";
  if (std::error_code absent; fs::exists(config, absent)) {
    const auto type = Config::load(config)["model_type"].value_or<std::string>("");
    return type.starts_with("qwen3_tts") || type.starts_with("vibevoice");
  }
  return find_in_catalog(name) != nullptr || is_piper_voice(name) || lower_case(name) == kVoiceRepository;
}

// Of a model that is not speech. `instead` says what would serve.
Error for_another_verb(const std::string& name, const ModelName& model, std::string_view instead) {
  const char* what = model.is_video()     ? "a video model; give it to `kinevox video`, or"
                     : model.is_image()   ? "an image model; give it to `kinevox image`, or"
                     : model.is_whisper() ? "Whisper, which only listens; give it to `kinevox transcribe`, or"
                                          : "only a part that `kinevox video --control` uses;";
  return not_a_model(name, fmt::format("is {} {}", what, instead));
}

}  // namespace

std::vector<VideoPart> ModelName::parts() const {
  if (is_video()) return video_parts(edition);
  if (type == Type::whisper_folder) return {sole_part(kWhisperModel)};
  return {sole_part(is_image() ? kImageRepository : entry->repository)};
}

std::optional<ModelName> parse_hub_name(const std::string& name) {
  refuse_long_form(name);
  if (const CatalogEntry* entry = find_in_catalog(name)) {
    if (entry->kind.variant == ModelKind::Variant::piper)
      return ModelName{Type::voice, std::string(entry->name), entry};
    using enum ModelKind::Variant;
    const ModelKind::Variant variant = entry->kind.variant;
    if (variant == video) {
      VideoEdition edition = edition_of(entry->repository);
      edition.guided = entry->guided;
      return ModelName{Type::video, std::string(entry->guided ? entry->name : entry->repository), entry, edition};
    }
    const Type type = variant == codec     ? Type::codec
                      : variant == image   ? Type::image
                      : variant == control ? Type::control
                      : variant == whisper ? Type::whisper
                                           : Type::repository;
    return ModelName{type, std::string(entry->repository), entry};
  }
  if (lower_case(name) == kVoiceRepository) {
    throw Error(
        {.code = ErrorCode::invalid_request,
         .field = "model",
         .cause = fmt::format("{} holds many voices.", name),
         .remedy = fmt::format("Name one, such as {}; `kinevox list --voices` shows them all.", kStarterVoice)});
  }
  if (is_voice_file(name)) return std::nullopt;
  if (is_piper_voice(name)) return ModelName{Type::voice, name};
  if (is_hub_id(name)) return ModelName{Type::repository, name};
  return std::nullopt;
}

ModelName parse_model_name(const std::string& name) {
  if (const auto folder = parse_video_folder(name)) return *folder;
  if (const auto folder = parse_image_folder(name)) return *folder;
  if (const auto folder = parse_whisper_folder(name)) return *folder;
  std::error_code absent;
  const fs::file_status status = fs::status(name, absent);
  refuse_ltx_2_0(name);
  if (fs::is_directory(status) && fs::exists(fs::path(name) / "config.json")) return {Type::folder, name};
  if (fs::is_regular_file(status) && is_voice_file(name)) {
    if (!lower_case(name).ends_with(".json")) return {Type::voice_file, name};
    throw not_a_model(name, "is only the settings of a Piper voice; give the .onnx file beside it");
  }

  // A path that exists is not looked for on the hub, unless it just shares the name of an alias or a voice.
  std::optional<ModelName> parsed = parse_hub_name(name);
  if (parsed && (parsed->entry != nullptr || parsed->type == Type::voice || !fs::exists(status))) return *parsed;
  if (fs::is_directory(status)) throw folder_without_config(name);
  if (fs::exists(status)) {
    throw not_a_model(name, "is not a model by itself; give a model's folder or a Piper voice's .onnx file");
  }
  throw unknown_model(name);
}

ModelName parse_speech_name(const std::string& name) {
  ModelName model = parse_model_name(name);
  if (!model.is_speech()) throw for_another_verb(name, model, fmt::format("speak with one such as {}", kMainModel));
  if (model.type != Type::codec) return model;
  throw not_a_model(
      name, fmt::format("is only the codec of Qwen3-TTS and cannot speak; choose a model such as {}", kMainModel));
}

ModelName parse_video_name(const std::string& name) {
  if (const auto model = parse_other_name(name)) {
    if (model->is_video()) return *model;
    throw for_another_verb(name, *model, "use ltx-2.3 or ltx-2.5");
  }
  refuse_ltx_2_0(name);
  if (is_speech_model(name)) throw not_a_model(name, "is a speech model and makes no video; use ltx-2.3 or ltx-2.5");

  std::error_code absent;
  const fs::file_status status = fs::status(name, absent);
  if (!fs::exists(status)) {
    throw Error(
        {.code = ErrorCode::model_not_found,
         .field = "model",
         .cause = fmt::format("There is no video model or folder called '{}'.", printable(name)),
         .remedy = "Give ltx-2.3, ltx-2.5, either with -dev after it, or a folder that holds the files of one."});
  }
  const auto transformer = [](LtxVersion version) { return video_parts({version}).front().name().string(); };
  throw not_a_model(
      name, fmt::format("{}; give a folder that holds {}, {} or an MLX repack",
                        fs::is_directory(status) ? "has no video model that Kinevox runs" : "is not a model by itself",
                        transformer(LtxVersion::v2_3), transformer(LtxVersion::v2_5)));
}

ModelName parse_image_name(const std::string& name) {
  const std::string instead = fmt::format("use {}", kImageModel);
  if (const auto model = parse_other_name(name)) {
    if (model->is_image()) return *model;
    throw for_another_verb(name, *model, instead);
  }
  if (is_speech_model(name)) throw not_a_model(name, "is a speech model and makes no images; " + instead);
  if (std::error_code absent; fs::exists(name, absent)) {
    throw not_a_model(
        name, fmt::format("is not an image model; give the folder of Z-Image-Turbo that holds {}", kImageIndex));
  }
  throw Error({.code = ErrorCode::model_not_found,
               .field = "model",
               .cause = fmt::format("There is no image model or folder called '{}'.", printable(name)),
               .remedy = fmt::format("Give {}, or a folder that holds its files.", kImageModel)});
}

ModelName parse_whisper_name(const std::string& name) {
  const std::string instead = fmt::format("use {}", kWhisperModel);
  if (const auto model = parse_other_name(name)) {
    if (model->is_whisper()) return *model;
    throw for_another_verb(name, *model, instead);
  }
  if (is_speech_model(name)) throw not_a_model(name, "is a model that speaks, and does not listen; " + instead);
  if (std::error_code absent; fs::exists(name, absent)) {
    throw not_a_model(name, "is not Whisper; give a folder that holds its config.json and model.safetensors");
  }
  std::vector<std::string> known;
  for (const CatalogEntry& entry : catalog()) {
    if (entry.kind.variant == ModelKind::Variant::whisper) known.emplace_back(entry.name);
  }
  throw Error({.code = ErrorCode::model_not_found,
               .field = "model",
               .cause = fmt::format("There is no Whisper model or folder called '{}'.", printable(name)),
               .remedy = suggest(name, known) + "Give one from `kinevox list`, or a folder that holds its files."});
}

std::vector<ModelName> video_catalog() {
  std::vector<ModelName> models;
  for (const CatalogEntry& entry : catalog()) {
    if (entry.kind.variant == ModelKind::Variant::video)
      models.push_back(parse_hub_name(std::string(entry.name)).value());
  }
  return models;
}

Error unknown_model(const std::string& name) {
  std::vector<std::string> known;
  for (const CatalogEntry& entry : catalog()) known.emplace_back(entry.name);
  const bool path = name.find('/') != std::string::npos || is_voice_file(name);
  return Error(
      {.code = ErrorCode::model_not_found,
       .field = "model",
       .cause = fmt::format("There is no {} called '{}'.", path ? "file or folder" : "model", printable(name)),
       .remedy = fmt::format("{}Give a name from `kinevox list`, a hub id (owner/name), a folder or an .onnx file.",
                             suggest(name, known))});
}

}  // namespace kinevox
