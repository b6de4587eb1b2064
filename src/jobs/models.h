// The models that a front end may name. A command line may name anything; a server's clients only what it serves or has
// in its cache, and never a path.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "hub/hub.h"

namespace kinevox {

struct ModelPolicy {
  std::map<std::string, std::filesystem::path> served;  // Folders and .onnx files, under names of their own.

  // Whether a name may be a path, and what is missing is downloaded. If not, a published Piper voice is still fetched
  // on first use, and anything else must be pulled.
  bool trusted = true;

  std::optional<std::string> default_speech;  // For requests that name no model, where it fits them.
  std::optional<std::string> only;            // The one model that is listed and run. Any other is a conflict.
};

// Thread-safe.
class Models {
 public:
  // Refuses a served path that holds no model, and a name in the policy that is no model's.
  Models(Hub hub, ModelPolicy policy);

  const Hub& hub() const { return hub_; }
  const ModelPolicy& policy() const { return policy_; }

  // The served ones, then the hub's.
  std::vector<ListedModel> list() const;

  // The same, with only the hub's speech models. Cheap enough for every request.
  std::vector<ListedModel> list_speech() const { return after_served(hub_.list_speech()); }

  // Unless names are trusted, refuses one that is not served, an alias, a Piper voice or a hub id.
  void check_name(const std::string& name) const;

  const ListedModel* find_served(const std::string& name) const;

  // The name under which list() shows a model. A served name wins over an alias.
  std::string id_of(const std::string& name) const;

  // A speech model's listed name, kind, state and size, without its weights.
  ListedModel describe_speech(const std::string& name) const;

  // For requests that name no model. A server can only use one that is on its disk, a guided one only if it has no
  // other, and a quantised one only if it runs no other.
  std::string default_video() const;
  std::string default_image() const;
  std::string default_whisper() const;  // A served one, or else kWhisperModel unless only another is on disk.

  // Of a listed video model's weights, if they are on disk.
  VideoQuantization video_quantization(const ListedModel& model) const;

  // These are Hub's, under the policy. speech() is for a model that describe_speech() has accepted.
  SpeechModel speech(const std::string& name, const std::stop_token& stop = {}) const;
  VideoModel find_video(const std::string& name, const VideoNeeds& needs) const;
  VideoModel video(const std::string& name, const VideoNeeds& needs) const;
  ImageModel find_image(const std::string& name) const;
  ImageModel image(const std::string& name) const;
  WhisperModel find_whisper(const std::string& name) const;
  WhisperModel whisper(const std::string& name) const;

 private:
  std::vector<ListedModel> after_served(std::vector<ListedModel> listed) const;
  const ListedModel* find_served(const std::string& name, std::string_view medium) const;
  std::string source_of(const std::string& name, std::string_view medium) const;
  void check_allowed(const std::string& name) const;

  Hub hub_;
  Hub offline_;
  ModelPolicy policy_;
  std::vector<ListedModel> served_;
};

// The name under which list() shows the model that has this alias or hub id.
std::string listed_name(const std::string& name);

}  // namespace kinevox
