// Models by name: finding, fetching, listing and removing them. A name is an alias of the catalog, a Piper voice, a hub
// id, a folder or an .onnx file. Files live in the cache that Hugging Face's own clients use.
//
// A download may be killed at any moment and resumes on the next run, so no signal needs handling.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "hub/catalog.h"
#include "hub/events.h"
#include "hub/settings.h"
#include "hub/video_needs.h"
#include "request/image.h"
#include "request/model.h"
#include "request/transcription.h"
#include "request/video.h"

namespace kinevox {

struct ListedModel {
  enum class State { absent, incomplete, ready };

  std::string name;  // What to pass as the model.
  std::string repository;
  ModelKind kind;
  std::string description;
  State state = State::absent;
  std::int64_t disk_bytes = 0;                  // What removing it would free.
  std::int64_t download_bytes = 0;              // About what a first download takes. 0 if unknown.
  std::filesystem::path path;                   // As in SpeechModel, if it is ready. For video, the transformer's file.
  std::vector<std::filesystem::path> in_place;  // Other programs' files that it uses. The sizes leave them out.
};

struct PullResult {
  std::string name;
  std::filesystem::path path;  // As in ListedModel.
  std::int64_t bytes = 0;      // Of the files checked, with all its parts.
  std::int64_t downloaded_bytes = 0;
  std::vector<std::string> repaired;            // The files that were damaged.
  std::vector<std::filesystem::path> in_place;  // As in ListedModel. They are not checked.
};

struct RemoveResult {
  std::string name;
  std::int64_t freed_bytes = 0;
};

// Thread-safe, if its events are. Threads that want one file take turns, as processes do.
class Hub {
 public:
  explicit Hub(HubSettings settings, HubEvents events = {})
      : settings_(std::move(settings)), events_(std::move(events)) {}

  // The same hub, for a caller with events of its own.
  Hub with(HubEvents events) const {
    Hub same = *this;
    same.events_ = std::move(events);
    return same;
  }

  const HubSettings& settings() const { return settings_; }

  // What kind of speech model this is, without its weights. Only a hub id that is neither on disk nor in the catalog
  // takes a request, for its config. Anything but a speech model is an Error, so the kind is never `codec`.
  ModelKind kind(const std::string& name) const;

  // The model's files, fetching those that are missing. A model that is whole on disk takes no request. Nor does a
  // folder of VibeVoice: what it lacks must have been pulled.
  SpeechModel get(const std::string& name) const;

  // A video model's version and name, with its paths only if every file that is needed is on disk. Takes no request.
  // What is not needed has no path. Anything but a video model is an Error.
  VideoModel find_video(const std::string& name, const VideoNeeds& needs) const;

  // The same with every path, fetching what is missing. The size and the weights' terms are given as notices first.
  VideoModel get_video(const std::string& name, const VideoNeeds& needs) const;

  // The same two for an image model.
  ImageModel find_image(const std::string& name) const;
  ImageModel get_image(const std::string& name) const;

  // And for Whisper.
  WhisperModel find_whisper(const std::string& name) const;
  WhisperModel get_whisper(const std::string& name) const;

  // Like getting a model, but also checks the hash of each file in the cache, and fetches a damaged one again.
  PullResult pull(const std::string& name) const;

  // The catalog, and the other Piper voices and speech models in the cache. Takes no request.
  std::vector<ListedModel> list() const;

  // Only those of speech, since the others take longer to find. Cheap enough for every request.
  std::vector<ListedModel> list_speech() const;

  // The names that a speech model takes as a voice: its own if it is on disk, else the published ones. A Piper voice
  // has none. Takes no request.
  std::vector<std::string> presets(const std::string& name) const;

  // Every published Piper voice. Fetches their index if it is not on disk.
  std::vector<ListedModel> list_voices() const;

  // Deletes a model from the cache, with its unfinished downloads.
  RemoveResult remove(const std::string& name) const;

 private:
  HubSettings settings_;
  HubEvents events_;
};

}  // namespace kinevox
