#include "hub/vibevoice.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace kinevox {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPresetsFolder = "demo/voices/streaming_model";

std::string preset_file(std::string_view name) { return fmt::format("{}/{}.pt", kPresetsFolder, name); }

std::vector<std::string> preset_files(FileSet& /*files*/) {
  std::vector<std::string> files(kVibeVoicePresets.size());
  std::ranges::transform(kVibeVoicePresets, files.begin(), preset_file);
  return files;
}

}  // namespace

std::vector<std::string> tokenizer_files() { return {"vocab.json", "merges.txt"}; }

Part tokenizer_part() {
  return {.name = "the tokenizer of Qwen2.5",
          .repository = "Qwen/Qwen2.5-0.5B",
          .revision = "060db6499f32faf8b98477b0a26969ef7d8b9987",
          .key_file = "vocab.json",
          .files = [](FileSet&) { return tokenizer_files(); }};
}

Part presets_part() {
  return {.name = "the presets of VibeVoice",
          .repository = "github.com/microsoft/VibeVoice",
          .revision = "e73d1e17c3754f046352014856a922f8208fb5d3",
          .key_file = preset_file(kVibeVoicePresets.front()),
          .files = preset_files};
}

fs::path presets_in(const Snapshot& snapshot) { return snapshot.folder / kPresetsFolder; }

std::optional<fs::path> own_tokenizer(const fs::path& folder) {
  LocalFiles local(folder);
  const bool whole = std::ranges::all_of(tokenizer_files(), [&](const std::string& file) { return local.has(file); });
  return whole ? std::optional(folder) : std::nullopt;
}

std::optional<fs::path> own_presets(const fs::path& folder) {
  const fs::path presets = folder / "voices";
  return preset_names(presets).empty() ? std::nullopt : std::optional(presets);
}

std::vector<std::string> preset_names(const fs::path& presets) {
  std::vector<std::string> names;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(presets, absent)) {
    if (entry.path().extension() == ".pt" && entry.is_regular_file(absent))
      names.push_back(entry.path().stem().string());
  }
  std::ranges::sort(names, {}, [](const std::string& name) {
    return std::pair(std::ranges::find(kVibeVoicePresets, name), std::string_view(name));
  });
  return names;
}

}  // namespace kinevox
