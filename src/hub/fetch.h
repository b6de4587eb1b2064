#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hub/download.h"
#include "hub/part.h"
#include "hub/video_files.h"
#include "request/model.h"

namespace kinevox {

// Brings one model onto the disk. Its parts are planned first and then downloaded as one, so that the free space is
// checked against the whole of it.
class Fetch {
 public:
  // With `verify`, as for a pull, files that are there already are hashed.
  Fetch(const HubSettings& settings, const HubEvents& events, bool verify)
      : settings_(settings), events_(events), verify_(verify), http_(settings, events) {}

  // Of the codec by itself, `path` is its folder.
  SpeechModel model(const ModelName& name);

  // Fetches the parts that `located` leaves to the hub, and gives it whole.
  LocatedVideo complete(const std::string& name, LocatedVideo located);

  // A part's key file from the hub. Nothing is written.
  Config key_file(const Part& part);

  std::vector<PublishedVoice> voice_index();

  const DownloadResult& result() const { return result_; }

  // Of the model's files in the cache.
  std::int64_t bytes() const;

 private:
  SpeechModel plan_model(const ModelName& name);
  SpeechModel plan_voice(const std::string& name);
  SpeechModel plan_folder(const std::string& name);
  SpeechModel plan_repository(const ModelName& name);

  // A part that the VibeVoice folder `name` does not bring, as `lacking`. Only a pull fetches it.
  Snapshot beside_folder(const Part& part, const std::string& name, std::string_view lacking);

  // Where the part is or will be. Nothing if the hub does not have it.
  std::optional<Snapshot> plan(const Part& part, bool verify);
  Snapshot require(const Part& part);

  std::optional<RemoteRepository> open(const Part& part, const std::string& revision);
  Error not_on_hub(const Part& part) const;
  void download_planned(const std::string& name, const std::vector<std::string>& terms = {});

  const HubSettings& settings_;
  const HubEvents& events_;
  bool verify_;
  HttpClient http_;
  std::vector<Snapshot> parts_;
  std::vector<RemoteFile> planned_;
  std::vector<RemoteFile> newest_;  // A file of each planned commit that is the head of its main branch.
  DownloadResult result_;
};

}  // namespace kinevox
