// The models that a front end may name. A command line may name anything; a server's clients only what it serves or has
// in its cache, and never a path.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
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
};

// Thread-safe.
class Models {
 public:
  // Refuses a served path that holds no model.
  Models(Hub hub, ModelPolicy policy);

  const Hub& hub() const { return hub_; }
  const ModelPolicy& policy() const { return policy_; }

  // The served ones, then the hub's.
  std::vector<ListedModel> list() const;

  // Unless names are trusted, refuses one that is not served, an alias, a Piper voice or a hub id.
  void check_name(const std::string& name) const;

  // Whether using a speech model takes no download.
  bool is_on_disk(const std::string& name) const;

  // These are Hub's, under the policy.
  ModelKind kind(const std::string& name) const;
  SpeechModel speech(const std::string& name) const;
  VideoModel find_video(const std::string& name, bool text_encoder) const;
  VideoModel video(const std::string& name, bool text_encoder) const;

 private:
  const ListedModel* find_served(const std::string& name) const;
  const ListedModel* find_served(const std::string& name, bool video) const;
  void check_speech(const std::string& name) const;

  Hub hub_;
  ModelPolicy policy_;
  std::vector<ListedModel> served_;
};

// The name under which list() shows the model that has this alias or hub id.
std::string listed_name(const std::string& name);

// Of a file, or of all the files under a folder.
std::int64_t size_on_disk(const std::filesystem::path& path);

}  // namespace kinevox
