#include "request/transcript_formats.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nlohmann/json.hpp>

#include "request/reports.h"

namespace kinevox {
namespace {

using OrderedJson = nlohmann::ordered_json;

OrderedJson to_json(const TranscriptSegment& segment, std::size_t id, Timing timing) {
  OrderedJson json = {{"id", id},
                      {"seek", std::llround(segment.window_start * 100)},
                      {"start", to_millisecond(segment.start)},
                      {"end", to_millisecond(segment.end)},
                      {"text", segment.text},
                      {"tokens", segment.tokens},
                      {"temperature", 0.0},
                      {"avg_logprob", segment.log_probability},
                      {"no_speech_prob", segment.no_speech}};
  if (timing != Timing::words) return json;
  json["words"] = OrderedJson::array();
  for (const TimedWord& word : segment.words) {
    json["words"].push_back(
        {{"word", word.text}, {"start", to_millisecond(word.start)}, {"end", to_millisecond(word.end)}});
  }
  return json;
}

}  // namespace

OrderedJson report_of(const Transcript& transcript, Timing timing) {
  OrderedJson segments = OrderedJson::array();
  OrderedJson words = OrderedJson::array();
  for (const TranscriptSegment& segment : transcript.segments) {
    segments.push_back(to_json(segment, segments.size(), timing));
    std::ranges::copy(segments.back().value("words", OrderedJson::array()), std::back_inserter(words));
  }
  OrderedJson report = {
      {"task", "transcribe"},
      {"language", transcript.language_name},
      {"language_code", transcript.language},
      {"duration", to_millisecond(transcript.duration)},
      {"text", transcript.text},
      {"model", transcript.model},
      {"engine", transcript.engine},
      {"device", to_string(transcript.device)},
      {"peak_memory_bytes", transcript.peak_memory_bytes},
      {"timings",
       {{"load", to_millisecond(transcript.load_seconds)}, {"transcription", to_millisecond(transcript.seconds)}}}};
  if (timing != Timing::none) report["segments"] = std::move(segments);
  if (timing == Timing::words) report["words"] = std::move(words);
  return report;
}

// A segment is shown from its first word to its last, since those are timed more finely.
std::string captions_of(const OrderedJson& report, CaptionFormat format, CaptionUnit unit) {
  std::vector<Cue> cues;
  for (const OrderedJson& segment : report.at("segments")) {
    const auto text = segment.at("text").get<std::string>();
    TimedLine line;
    std::size_t offset = 0;
    for (const OrderedJson& word : segment.at("words")) {
      const auto spelling = word.at("word").get<std::string>();
      offset = text.find(spelling, offset);
      line.words.push_back({spelling, word.at("start"), word.at("end"), offset});
      offset += spelling.size();
    }
    if (line.words.empty()) continue;
    line.start = line.words.front().start;
    line.end = line.words.back().end;
    std::ranges::move(cues_of(text, line, unit), std::back_inserter(cues));
  }
  return write_captions(cues, format);
}

}  // namespace kinevox
