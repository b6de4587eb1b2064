// What a model takes from one repository: a voice's two files, a speech model's weights, the codec, tokenizer or
// presets that go with them, or a part of LTX.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "hub/layout.h"
#include "hub/names.h"
#include "hub/video_parts.h"
#include "hub/voices.h"

namespace kinevox {

struct Part {
  std::string name;  // For messages.
  std::string repository;
  std::string revision;  // The commit to prefer, if any.
  std::string key_file;  // The small file that says what this is, or the only one.
  std::function<std::vector<std::string>(FileSet&)> files;
  std::function<void(FileSet&)> check = [](FileSet&) {};  // Throws if the weights would be of no use.
};

// `file` is from voice_file.
Part voice_part(const std::string& name, const std::string& file);
Part voice_index_part();
Part repository_part(const ModelName& model);
Part codec_part();
Part hub_part(const VideoPart& part);

struct Snapshot {
  std::filesystem::path folder;
  std::vector<std::string> files;
};

// As set_path takes it.
std::filesystem::path path_in(const Snapshot& snapshot, const VideoPart& part);

// The best snapshot in the cache that has all of a part's files, of whatever commit.
std::optional<Snapshot> find_whole(const std::filesystem::path& cache, const Part& part);

enum class Condition { intact, unknown, damaged };

// Hashes the files. The cache records a hash only in the name that a link points to, so of plain files it is unknown.
Condition examine(const Snapshot& snapshot, const std::stop_token& stop = {});

// The voice that `name` is an alias of, if the cache holds the index that says so. Else `name`.
std::string known_voice_name(const std::filesystem::path& cache, const std::string& name);

}  // namespace kinevox
