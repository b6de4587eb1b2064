#include "pipelines/qwen3_tts/conditioning.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <optional>
#include <utility>

#include "base/held_file.h"
#include "base/output_file.h"
#include "pipelines/qwen3_tts/recording.h"

namespace kinevox::qwen3_tts {
namespace {

namespace fs = std::filesystem;

// Raise it when the entry's layout, or anything from the recording to the conditioning, changes.
constexpr int kVersion = 1;

// The hash need not last: under another standard library, the entries are merely made again.
std::string digest(std::string_view bytes) { return fmt::format("{:016x}", std::hash<std::string_view>()(bytes)); }

template <class T>
std::string_view bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <class T>
std::vector<T> take(std::string_view& bytes, std::size_t count) {
  std::vector<T> values(count);
  bytes.copy(reinterpret_cast<char*>(values.data()), count * sizeof(T));
  bytes.remove_prefix(count * sizeof(T));
  return values;
}

// An entry is a seal, the speaker's vector and the frames. The seal is a digest of the key and the rest, so one test
// finds both a stale entry and a damaged one.
std::string pack(const Conditioning& conditioning, const std::string& key) {
  std::string body(bytes_of<float>(conditioning.speaker));
  for (const Frame& frame : conditioning.reference) body += bytes_of<int>(frame);
  return digest(key + body) + body;
}

std::optional<Conditioning> unpack(std::string_view entry, const std::string& key, const ModelConfig& config) {
  constexpr std::size_t kSealSize = 16;
  const std::size_t width = config.talker.attention.width;
  if (entry.size() < kSealSize + width * sizeof(float)) return std::nullopt;
  std::string_view body = entry.substr(kSealSize);
  if (!entry.starts_with(digest(key + std::string(body)))) return std::nullopt;
  Conditioning conditioning{.speaker = take<float>(body, width)};
  while (body.size() >= config.groups * sizeof(int)) conditioning.reference.push_back(take<int>(body, config.groups));
  return conditioning;
}

std::string read_entry(const fs::path& file) {
  try {
    return read_file(file);
  } catch (const Error&) {
    return {};
  }
}

void write_entry(const fs::path& file, std::string_view entry) {
  ::mkdir(file.parent_path().c_str(), 0700);  // And not its parent, which is gone if the voice was just removed.
  try {
    OutputFile output(file);
    write_all(output.descriptor(), entry, file.string());
    output.commit();
  } catch (const Error&) {
    return;  // The speech does not need it.
  }
}

}  // namespace

Conditioning encode_recording(const Model& model, std::span<const float> samples, bool transcribed) {
  if (samples.empty()) return {};
  return {.speaker = to_floats(model.speaker_vector(samples)),
          .reference = transcribed ? model.encode(samples) : std::vector<Frame>()};
}

CachedRecording::CachedRecording(const fs::path& recording, std::string_view transcript, fs::path folder)
    : file_(open_file(recording, O_RDONLY)),
      folder_(std::move(folder)),
      content_(digest(bytes_of(MappedFile(path_of(file_)).bytes())).append(transcript)),
      transcribed_(!transcript.empty()) {}

Conditioning CachedRecording::conditioning(const Model& model) const {
  const fs::path file = folder_ / digest(model.fingerprint());
  const std::string key = fmt::format("{}\n{}\n{}\n", kVersion, model.fingerprint(), content_);
  if (auto kept = unpack(read_entry(file), key, model.talker().config())) return *std::move(kept);
  Conditioning made = encode_recording(model, read_recording(path_of(file_)), transcribed_);
  write_entry(file, pack(made, key));
  return made;
}

}  // namespace kinevox::qwen3_tts
