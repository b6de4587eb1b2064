#include "server/desktop/loras.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/wording.h"
#include "hub/safetensors_header.h"
#include "server/desktop/checkpoints.h"
#include "server/desktop/json_file.h"

namespace kinevox::desktop {
namespace {

namespace fs = std::filesystem;

// The application starts its backend in the folder that holds this.
constexpr const char* kCatalog = "runtime_config/lora_catalog.json";

bool lies_under(const fs::path& relative, std::string_view folder) {
  return std::ranges::any_of(relative.parent_path(),
                             [&](const fs::path& part) { return same_name(part.native(), folder); });
}

ModelFile examine(const fs::path& path, const fs::path& relative) {
  std::error_code gone;
  ModelFile file{.path = path, .bytes = static_cast<std::int64_t>(fs::file_size(path, gone))};
  file.ic_lora = lies_under(relative, "ic-loras");
  file.lora = file.ic_lora || lies_under(relative, "lora") || lies_under(relative, "loras") ||
              lower_case(path.stem().native()).find("lora") != std::string::npos;
  if (!file.lora || file.ic_lora) return file;
  const std::optional<Config> header = header_if_whole(path);
  file.ic_lora = header && (*header)["__metadata__"]["reference_downscale_factor"].exists();
  return file;
}

// The application keeps a download as KIND/ID/FILE. Any other file is an item of its own.
std::string id_of(const fs::path& relative, bool ic_lora) {
  const bool downloaded = relative.parent_path().parent_path() == (ic_lora ? "ic-loras" : "loras");
  return downloaded ? relative.parent_path().filename() : relative;
}

Json plain_entry(const std::string& id, bool ic_lora) {
  const fs::path name = id;
  Json entry = Json::parse(R"({
    "description": "", "download": {"repo_id": "", "variants": []}, "requires_hf_login": false, "input": null,
    "instructions": [], "license": null, "author": null, "media": null, "created_at": null, "base_model": null,
    "supported_models": ["LTX-2.3", "LTX-2.5"], "tags": [], "trigger": null, "trigger_placement": null,
    "prompt_template": null, "enhancement_examples": [], "recommended_strength": null, "allows_empty_prompt": false})");
  entry.update({{"id", id}, {"name", name.extension() == ".safetensors" ? name.stem().string() : id}});
  if (!ic_lora) return entry;
  entry.update(Json::parse(R"({
    "input": {"kind": "video", "optional": false}, "preprocessing": [], "allows_reference_image": false, "controls": [],
    "default_settings": {"skip_stage_2": false, "use_lora_in_stage_2": false, "resolution_factor": 2,
                         "audio_mode": "generated", "lora_strength": 1, "conditioning_strength": 1}})"));
  return entry;
}

// Null if there is none.
Json find_by(const Json& list, const char* key, const std::string& value) {
  for (const Json& each : list) {
    if (each.is_object() && each.contains(key) && each[key] == value) return each;
  }
  return {};
}

// Its demonstrations are left out, since they are on the web.
void add_described(Json& entry, Json described) {
  if (described.is_null()) return;
  entry["download"]["repo_id"] = described["download"].value("repo_id", "");
  described.erase("download");
  described.erase("media");
  entry.update(described, /*merge_objects=*/true);

  // The file may leave out these defaults, and an answer may not.
  if (entry["input"].is_object()) entry["input"].emplace("optional", false);
  if (!entry.contains("controls")) return;
  for (Json& control : entry["controls"]) control.emplace("kind", "int");
}

}  // namespace

std::vector<ModelFile> scan(const fs::path& models_folder) {
  std::vector<ModelFile> files;
  std::error_code unreadable;
  for (fs::recursive_directory_iterator entry(models_folder, fs::directory_options::skip_permission_denied, unreadable),
       end;
       entry != end; entry.increment(unreadable)) {
    const fs::path& path = entry->path();
    if (path.filename() == ".tmp" || path.filename() == ".downloading") entry.disable_recursion_pending();
    if (std::error_code gone; path.extension() != ".safetensors" || !entry->is_regular_file(gone)) continue;
    files.push_back(examine(path, path.lexically_relative(models_folder)));
  }
  std::ranges::sort(files, {}, &ModelFile::path);
  return files;
}

fs::path find_lora(const fs::path& models_folder, const fs::path& ref) {
  std::error_code absent;
  const fs::path folder = fs::canonical(models_folder, absent), file = fs::canonical(models_folder / ref, absent);
  const bool inside = !folder.empty() && std::ranges::mismatch(folder, file).in1 == folder.end();
  if (inside && fs::is_regular_file(file, absent)) return file;
  throw failure(400, "", fmt::format("The models folder has no LoRA at {}.", ref.string()),
                fmt::format("Put its file in {}.", (models_folder / "loras").string()));
}

std::vector<LibraryItem> library(const fs::path& models_folder, bool ic_loras) {
  const Json catalog = read_object(kCatalog)[ic_loras ? "ic_loras" : "loras"];
  std::vector<LibraryItem> items;
  for (const ModelFile& file : scan(models_folder)) {
    const std::string name = file.path.filename();
    if (!file.lora || file.ic_lora != ic_loras || name == checkpoint(kControlId).file) continue;
    const std::string id = id_of(file.path.lexically_relative(models_folder), ic_loras);
    Json described = find_by(catalog, "id", id);
    if (items.empty() || items.back().entry["id"] != id) {
      add_described(items.emplace_back(LibraryItem{plain_entry(id, ic_loras)}).entry, described);
    }
    Json variant = find_by(described["download"]["variants"], "filename", name);
    if (variant.is_null()) variant = {{"id", name}, {"label", file.path.stem().string()}, {"filename", name}};
    variant["size_bytes"] = file.bytes;
    items.back().entry["download"]["variants"].push_back(variant);
    items.back().files.push_back(file.path);
  }
  return items;
}

LibraryItem library_item(const fs::path& models_folder, bool ic_lora, const std::string& id, const char* code) {
  for (LibraryItem& item : library(models_folder, ic_lora)) {
    if (item.entry["id"] == id) return std::move(item);
  }
  throw failure(404, code, fmt::format("The models folder has no LoRA called '{}'.", printable(id)),
                "Choose one from the library.");
}

}  // namespace kinevox::desktop
