// Saved voices on the disk. Each is a folder of `voices` in the data folder, and exists once its record does:
//
//   aunt-zo-5f1d0c3a9b7e2d46/voice.json
//                            recording-8c1f22ab.m4a    as it was given
//                            conditioning/             what models made of it, which may be deleted
//
// Nothing is remembered here, so every process sees a change at once. Writers take turns by a lock, and readers never
// wait.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "jobs/voices/record.h"

namespace kinevox {

// It stays readable if the voice is removed or replaced meanwhile.
struct OpenVoice {
  SavedVoice voice;
  Descriptor recording;
  std::filesystem::path conditioning;
};

struct DamagedVoice {
  std::string name;  // For remove_voice(): its folder's, if the record cannot be read.
  std::string problem;
};

struct VoiceListing {
  std::vector<SavedVoice> voices;  // By name.
  std::vector<DamagedVoice> damaged;
};

VoiceListing list_saved_voices();

// Nothing if there is no such voice. A damaged one is a `conflict`.
std::optional<OpenVoice> find_saved_voice(std::string_view name);

// The same, with `not_found` in place of nothing.
OpenVoice open_saved_voice(std::string_view name);

// suggest(), of the saved voices.
std::string suggest_saved_voice(std::string_view name);

std::filesystem::path recording_path(const SavedVoice& voice);

// Checked against its digest.
std::string read_recording(const OpenVoice& voice);

// Throws a `conflict` if a voice, whole or damaged, has this name.
void check_voice_is_new(std::string_view name);

// All or nothing. Without `replace`, the name must be new.
void save_voice(const SavedVoice& voice, std::string_view recording, bool replace);

// Also a damaged one. Throws `not_found`.
void remove_voice(std::string_view name);

}  // namespace kinevox
