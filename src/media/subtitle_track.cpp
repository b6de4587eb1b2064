#include "media/subtitle_track.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "media/demuxer.h"
#include "media/muxer.h"

namespace kinevox {
namespace {

constexpr AVRational kMilliseconds = {1, 1000};
constexpr std::size_t kLongestCue = 0xFFFF;  // In bytes.

using Parameters = std::unique_ptr<AVCodecParameters, FreeWith<avcodec_parameters_free>>;

// The sample description of 3GPP TS 26.245: white letters, centred at the bottom of the picture.
Parameters describe_text(const AVCodecParameters& picture) {
  const auto size = static_cast<std::uint8_t>(std::clamp(std::min(picture.width, picture.height) / 20, 12, 255));
  const std::vector<std::uint8_t> description = {
      0,    0,    0,    0,                                             // No scrolling or karaoke.
      1,    0xFF,                                                      // Centred, at the bottom.
      0,    0,    0,    0,                                             // A clear background.
      0,    0,    0,    0,    0,   0,   0,   0,                        // The player's own box.
      0,    0,    0,    0,    0,   1,   0,   size,                     // For all letters: font 1, plain, of this size,
      0xFF, 0xFF, 0xFF, 0xFF,                                          // and white.
      0,    0,    0,    23,   'f', 't', 'a', 'b',  0,   1,  0, 1, 10,  // The table of that one font.
      'S',  'a',  'n',  's',  '-', 'S', 'e', 'r',  'i', 'f'};
  Parameters text(allocated(avcodec_parameters_alloc()));
  text->codec_type = AVMEDIA_TYPE_SUBTITLE;
  text->codec_id = AV_CODEC_ID_MOV_TEXT;
  text->width = picture.width;
  text->height = picture.height;
  text->extradata =
      static_cast<std::uint8_t*>(allocated(av_mallocz(description.size() + AV_INPUT_BUFFER_PADDING_SIZE)));
  text->extradata_size = static_cast<int>(description.size());
  std::ranges::copy(description, text->extradata);
  return text;
}

// A sample is plain text after its length, so nothing in it needs escaping.
Packet packet_of(std::string_view text, std::int64_t start, std::int64_t end, int stream) {
  text = text.substr(0, kLongestCue);
  Packet packet(allocated(av_packet_alloc()));
  check_av(av_new_packet(packet.get(), static_cast<int>(2 + text.size())), "allocate a subtitle");
  packet->data[0] = text.size() >> 8;
  packet->data[1] = text.size() & 0xFF;
  std::ranges::copy(text, packet->data + 2);
  packet->pts = packet->dts = start;
  packet->duration = end - start;
  packet->flags = AV_PKT_FLAG_KEY;
  packet->stream_index = stream;
  return packet;
}

}  // namespace

void copy_with_subtitles(const std::filesystem::path& clip, std::span<const Cue> cues, const std::string& language,
                         int fd, std::string name) {
  Demuxer demuxer(clip, "", Demuxer::Kind::clip);
  const std::optional<int> picture = demuxer.picture_stream();
  if (!picture) throw demuxer.damaged();
  Muxer muxer(fd, std::move(name), "mp4");
  std::int64_t packets = 2 * std::ssize(cues) + 1;
  for (const AVStream* stream : demuxer.streams()) {
    muxer.add_coded_stream(*stream->codecpar, stream->time_base).avg_frame_rate = stream->avg_frame_rate;
    packets += stream->nb_frames;
  }
  AVStream& text = muxer.add_coded_stream(*describe_text(*demuxer.streams()[*picture]->codecpar), kMilliseconds);
  text.disposition = AV_DISPOSITION_DEFAULT;
  if (!language.empty()) check_av(av_dict_set(&text.metadata, "language", language.c_str(), 0), "set metadata");
  const AVDictionaryEntry* entry = av_dict_get(demuxer.container().metadata, "comment", nullptr, 0);
  const std::string comment = entry != nullptr ? entry->value : "";
  if (!comment.empty()) muxer.set_metadata("comment", comment);
  muxer.lead_with_index(packets, comment.size());

  // The track has no gaps: an empty sample stands for each.
  std::int64_t shown_until = 0;
  const auto write_cues_until = [&](double time) {
    for (; !cues.empty() && cues.front().start <= time; cues = cues.subspan(1)) {
      const Cue& cue = cues.front();
      const std::int64_t start = std::max<std::int64_t>(shown_until, std::llround(1000 * cue.start));
      if (start > shown_until) muxer.write(*packet_of("", shown_until, start, text.index), kMilliseconds);
      shown_until = std::max<std::int64_t>(start + 1, std::llround(1000 * cue.end));
      muxer.write(*packet_of(cue.text, start, shown_until, text.index), kMilliseconds);
    }
  };
  while (const Packet packet = demuxer.next()) {
    const AVRational time_base = demuxer.streams()[packet->stream_index]->time_base;
    write_cues_until(packet->dts * av_q2d(time_base));
    muxer.write(*packet, time_base);
  }
  write_cues_until(HUGE_VAL);
  muxer.finish();
}

}  // namespace kinevox
