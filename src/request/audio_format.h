// The kinds of audio file that Kinevox writes.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string_view>

namespace kinevox {

enum class AudioFormat {
  wav,   // 16-bit PCM.
  mp3,   //
  opus,  // In Ogg.
  flac,  //
  aac,   // Bare ADTS frames.
  m4a,   // AAC in MP4.
  pcm,   // 16-bit little-endian samples with no header.
  m4b,   // As m4a, and marked as an audiobook.
};

inline constexpr std::array kAudioFormats = {AudioFormat::wav, AudioFormat::mp3, AudioFormat::opus, AudioFormat::flac,
                                             AudioFormat::aac, AudioFormat::m4a, AudioFormat::pcm,  AudioFormat::m4b};

// The format's name, which is also its usual extension.
std::string_view to_string(AudioFormat format);

// A format by name, in any case; "ogg" means opus and "raw" means pcm. Anything else is an invalid_request.
AudioFormat parse_audio_format(std::string_view name);

// The rate at which `format` holds sound of this rate: the same if it has that, else the next above, else its highest.
int supported_rate(AudioFormat format, int rate);

// An invalid_request unless `format` can be written at the rate that a user asked for.
void check_sample_rate(AudioFormat format, int rate);

// The format for the file `output`: the one asked for, else that of its extension, else WAV if it has none. It is an
// invalid_request if the two disagree, or if an unknown extension is all there is to go by.
AudioFormat choose_audio_format(const std::filesystem::path& output, std::optional<AudioFormat> asked);

}  // namespace kinevox
