#include "jobs/voices/store.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>

#include "base/environment.h"
#include "base/error.h"
#include "base/held_file.h"
#include "base/output_file.h"
#include "base/wording.h"
#include "hub/hash.h"
#include "jobs/private_files.h"
#include "jobs/voices/name.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRecord = "voice.json";

fs::path root() { return fs::absolute(data_folder() / "voices"); }

// The letters are only for people who look there.
fs::path folder_of(std::string_view name) {
  const std::string key = voice_key(name);
  std::string letters;
  for (const char c : key.substr(0, 24)) {
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) letters += c;
    if (c == ' ' && !letters.empty()) letters += '-';
  }
  return root() / fmt::format("{}-{}", letters.empty() ? "voice" : letters, sha256(key).substr(0, 16));
}

bool has_record(const fs::path& folder) {
  std::error_code unreadable;
  return fs::exists(folder / kRecord, unreadable);
}

Error damaged_voice(std::string_view name) {
  return Error({.code = ErrorCode::conflict,
                .cause = fmt::format("The saved voice '{}' is damaged.", printable(name)),
                .remedy = "Remove it, or add or import it again in its place."});
}

Error no_such_voice(std::string_view name) {
  return Error({.code = ErrorCode::not_found,
                .field = "name",
                .cause = fmt::format("There is no saved voice called '{}'.", printable(name)),
                .remedy = suggest_saved_voice(name) + "Use a name from the list of saved voices."});
}

// Empty if it cannot be read.
std::string record_in(const fs::path& folder) {
  try {
    return read_file(folder / kRecord);
  } catch (const Error&) {
    return {};
  }
}

SavedVoice parse_record(const std::string& record, const fs::path& folder, std::string_view name) {
  SavedVoice voice;
  try {
    voice = read_record(record, fmt::format("The saved voice '{}'", printable(name)));
  } catch (const Error& error) {
    throw Error({.code = ErrorCode::conflict, .cause = error.details().cause, .remedy = error.details().remedy});
  }
  if (folder_of(voice.name) != folder) throw damaged_voice(name);
  return voice;
}

// A writer may replace the voice between our two reads, and then we start again.
std::optional<OpenVoice> open_folder(const fs::path& folder, std::string& name) {
  while (has_record(folder)) {
    const std::string record = record_in(folder);
    if (record.empty() && !has_record(folder)) break;
    SavedVoice voice = parse_record(record, folder, name);
    name = voice.name;
    Descriptor recording(::open(recording_path(voice).c_str(), O_RDONLY | O_CLOEXEC));
    if (recording && static_cast<std::uint64_t>(size_of(path_of(recording))) == voice.bytes) {
      return OpenVoice{std::move(voice), std::move(recording), folder / "conditioning"};
    }
    if (record_in(folder) == record) throw damaged_voice(name);
  }
  return std::nullopt;
}

Descriptor lock_for_writing() {
  std::error_code reported_below;
  fs::create_directories(root().parent_path(), reported_below);
  Descriptor lock = open_file(private_folder(root()) / ".lock", O_RDWR | O_CREAT, 0600);
  while (::flock(lock.get(), LOCK_EX) != 0) {
    if (errno != EINTR) throw io_error("lock", root().string());
  }
  return lock;
}

void write_whole(const fs::path& path, std::string_view content) {
  OutputFile file(path);
  write_all(file.descriptor(), content, "the voice");
  file.commit();
  sync_to_disk(path.parent_path());
}

// What is left over does no harm, and goes with the next change.
void discard(const fs::path& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

}  // namespace

VoiceListing list_saved_voices() {
  VoiceListing listing;
  for (const fs::path& folder : entries_of(root())) {
    std::string name = folder.filename();
    try {
      if (std::optional<OpenVoice> open = open_folder(folder, name)) listing.voices.push_back(std::move(open->voice));
    } catch (const Error& error) {
      listing.damaged.push_back({name, error.what()});
    }
  }
  std::ranges::sort(listing.voices, {}, [](const SavedVoice& voice) { return voice_key(voice.name); });
  std::ranges::sort(listing.damaged, {}, &DamagedVoice::name);
  return listing;
}

std::optional<OpenVoice> find_saved_voice(std::string_view name) {
  std::string known_as(name);
  return open_folder(folder_of(name), known_as);
}

OpenVoice open_saved_voice(std::string_view name) {
  if (std::optional<OpenVoice> open = find_saved_voice(name)) return *std::move(open);
  throw no_such_voice(name);
}

std::string suggest_saved_voice(std::string_view name) {
  std::vector<std::string> names;
  for (const SavedVoice& voice : list_saved_voices().voices) names.push_back(voice.name);
  return suggest(name, names);
}

fs::path recording_path(const SavedVoice& voice) {
  return folder_of(voice.name) / fmt::format("recording-{}{}", voice.sha256.substr(0, 16), voice.extension);
}

std::string read_recording(const OpenVoice& voice) {
  std::string recording = read_file(path_of(voice.recording));
  if (sha256(recording) != voice.voice.sha256) throw damaged_voice(voice.voice.name);
  return recording;
}

void check_voice_is_new(std::string_view name) {
  if (!has_record(folder_of(name))) return;
  throw Error({.code = ErrorCode::conflict,
               .field = "name",
               .cause = fmt::format("There is a saved voice called '{}' already.", name),
               .remedy = "Choose another name, or ask to replace it: --replace, or the field 'replace'."});
}

void save_voice(const SavedVoice& voice, std::string_view recording, bool replace) {
  const Descriptor lock = lock_for_writing();
  if (!replace) check_voice_is_new(voice.name);
  const fs::path folder = private_folder(folder_of(voice.name));
  const fs::path file = recording_path(voice);
  try {
    write_whole(file, recording);
    write_whole(folder / kRecord, write_record(voice));
  } catch (const Error&) {
    if (!has_record(folder)) discard(folder);
    throw;
  }
  sync_to_disk(root());
  for (const fs::path& entry : entries_of(folder)) {
    if (entry != file && entry.filename() != kRecord) discard(entry);
  }
}

void remove_voice(std::string_view name) {
  fs::path folder = folder_of(name);
  for (const fs::path& entry : entries_of(root())) {
    if (!has_record(folder) && entry.filename().string() == name) folder = entry;
  }
  if (!has_record(folder)) throw no_such_voice(name);
  const Descriptor lock = lock_for_writing();
  delete_file(folder / kRecord);
  discard(folder);
  sync_to_disk(root());
}

}  // namespace kinevox
