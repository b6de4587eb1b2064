// A user's file, read packet by packet and decoded. For use inside this folder only.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/files.h"
#include "media/ffmpeg.h"

namespace kinevox {

// An invalid_request: "PATH PROBLEM."
Error unusable_file(const std::filesystem::path& path, std::string field, std::string_view problem, std::string remedy);

// Refuses a pipe or a device, for those who read a file more than once.
void require_plain_file(const std::filesystem::path& path, const std::string& field);

// Only the file at `path` is read: the path is never a URL, and a playlist is not followed.
class Demuxer {
 public:
  enum class Kind { recording, clip };  // No picture in a recording is decoded.

  Demuxer(const std::filesystem::path& path, std::string field, Kind kind);

  const AVFormatContext& container() const { return *container_; }
  std::span<AVStream* const> streams() const { return {container_->streams, container_->nb_streams}; }

  // The stream that a player would choose. Cover art is no picture.
  std::optional<int> picture_stream() const;
  std::optional<int> sound_stream() const;

  // From now on, next() gives no other stream's packets.
  void keep_only(int stream);

  // To `time` of `stream` or before it, as far as the container knows its way.
  bool seek(int stream, std::int64_t time);

  // Null at the end.
  Packet next();

  Error refusal(std::string_view problem, std::string remedy) const;
  Error damaged() const;

 private:
  void open_container();

  std::filesystem::path path_;
  std::string field_;
  Kind kind_;
  Descriptor file_;
  DescriptorIo io_;
  std::unique_ptr<AVFormatContext, FreeWith<avformat_close_input>> container_;
  std::optional<int> kept_;
};

// The frames of one stream, from where the demuxer stands.
class Decoder {
 public:
  Decoder(Demuxer& demuxer, int stream);

  // Begins with this packet, which was the demuxer's last, and passes over those that are shown before it.
  void begin_with(Packet key);

  // Null at the end.
  Frame next();

 private:
  void send_packet();
  void count_failure();

  Demuxer& demuxer_;
  CodecContext context_;
  Packet first_;
  std::optional<std::int64_t> shown_from_;
  bool drained_ = false;
  std::int64_t packets_ = 0;
  std::int64_t failures_ = 0;
  int failures_in_a_row_ = 0;
};

}  // namespace kinevox
