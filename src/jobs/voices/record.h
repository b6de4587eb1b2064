// What is known of a saved voice, and the two forms in which that is written: a record, and the portable file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace kinevox {

inline constexpr std::size_t kMaxVoiceRecordingBytes = std::size_t{64} << 20;
inline constexpr std::size_t kMaxVoiceRecordBytes = std::size_t{256} << 10;
inline constexpr std::size_t kMaxVoiceFileBytes = kMaxVoiceRecordingBytes + 2 * kMaxVoiceRecordBytes;

inline constexpr const char* kVoiceFileExtension = ".kvoice";

struct SavedVoice {
  std::string name;
  std::int64_t created_at = 0;  // Seconds since 1970.
  std::optional<std::string> transcript;
  std::optional<std::string> description;  // From which it was designed.
  std::optional<std::string> consent;      // Only a label, which OpenAI's clients send.

  // Of the recording.
  double duration = 0;
  std::string extension;  // Such as ".m4a", or empty.
  std::uint64_t bytes = 0;
  std::string sha256;
};

// The extension of `filename` in lower case, or "" unless it is a few letters and digits.
std::string plain_extension(std::string_view filename);

// What the command line and the server both show.
nlohmann::ordered_json report_of(const SavedVoice& voice);

// One line of JSON.
std::string write_record(const SavedVoice& voice);

// Refuses all that write_record() could not have written, as an invalid_request whose cause starts with `source`.
SavedVoice read_record(std::string_view text, std::string_view source);

// The line "kinevox-voice SHA256", the record's line, and the recording. The digest is of all that follows its line.
std::string write_voice_file(const SavedVoice& voice, std::string_view recording);

struct VoiceFile {
  SavedVoice voice;
  std::string_view recording;
};

// Refuses as read_record() does. The name may yet be one that a new voice cannot have.
VoiceFile read_voice_file(std::string_view content, std::string_view source);

}  // namespace kinevox
