// What a model's encoders make of a recording, and its cache on the disk.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "base/files.h"
#include "pipelines/qwen3_tts/model.h"

namespace kinevox::qwen3_tts {

struct Conditioning {
  std::vector<float> speaker;    // Empty if there is no recording.
  std::vector<Frame> reference;  // Only for a recording with a transcript.
};

Conditioning encode_recording(const Model& model, std::span<const float> samples, bool transcribed);

// A recording whose conditioning is kept in a folder. It is decoded only if that has none for the model, so it should
// have been checked before.
class CachedRecording {
 public:
  CachedRecording(const std::filesystem::path& recording, std::string_view transcript, std::filesystem::path folder);

  // Differs for another folder, recording or transcript.
  std::string key() const { return folder_.string() + '\n' + content_; }

  // An entry that is absent, stale or damaged is made again. A folder that cannot be written only costs time.
  Conditioning conditioning(const Model& model) const;

 private:
  Descriptor file_;  // The path may lead elsewhere by the time of our turn.
  std::filesystem::path folder_;
  std::string content_;
  bool transcribed_;
};

}  // namespace kinevox::qwen3_tts
