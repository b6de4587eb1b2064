// The three ways to a saved voice, for every front end. Each has a worker decode the recording before anything is kept.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "jobs/run.h"
#include "jobs/runtime.h"
#include "jobs/voices/record.h"

namespace kinevox {

// About 40 seconds of speech.
inline constexpr std::size_t kMaxDesignTextBytes = 600;

// Errors call these fields `name`, `text` and `consent`.
struct NewVoice {
  std::string name;
  std::optional<std::string> text;  // What the recording says, or what a designed voice is to say.
  std::optional<std::string> consent;
  bool replace = false;

  // Whether Whisper writes down a recording that has no `text`. Unset, the voice does without if it cannot.
  std::optional<bool> transcribe;
  ListenerChoice listener;
};

// A file from the user. It is read once, so it may be a pipe.
struct GivenFile {
  std::filesystem::path path;
  std::string label;  // Its name as the user knows it.
  std::string field;
};

struct VoiceDesign {
  std::string description;  // Errors call it `describe`.
  std::optional<std::string> model;
  std::optional<std::string> language;
  std::uint64_t seed = 0;
  std::optional<Device> device;
  std::string engine = "auto";
};

// Thread-safe.
class VoiceService {
 public:
  explicit VoiceService(Runtime& runtime) : runtime_(runtime) {}

  // If it is left without a transcript that was not declined, a notice says why.
  SavedVoice add(const NewVoice& wanted, const GivenFile& recording, const Run& run) const;

  SavedVoice import_file(const GivenFile& file, const std::optional<std::string>& name, bool replace,
                         const std::stop_token& stop = {}) const;

  // Has a VoiceDesign model speak once, and keeps that as the recording.
  SavedVoice design(const NewVoice& wanted, const VoiceDesign& design, const SpeechEvents& events,
                    const Run& run) const;

 private:
  std::string free_name(const std::string& name, bool replace) const;
  SavedVoice begin(const NewVoice& wanted) const;
  double inspect(const SavedVoice& voice, const std::filesystem::path& copy, const GivenFile& source,
                 const std::stop_token& stop) const;
  void transcribe(SavedVoice& voice, const NewVoice& wanted, const std::filesystem::path& copy, const GivenFile& source,
                  const Run& run) const;

  // `complete` may add to a voice whose recording has passed, and is given a copy of that.
  SavedVoice keep(SavedVoice voice, std::string_view recording, const GivenFile& source, bool replace,
                  const std::stop_token& stop,
                  const std::function<void(SavedVoice&, const std::filesystem::path&)>& complete = {}) const;

  Runtime& runtime_;
};

}  // namespace kinevox
