#include "server/transcriptions/routes.h"

#include <fmt/core.h>
#include <zlib.h>

#include <cmath>
#include <new>
#include <set>
#include <vector>

#include "base/stopwatch.h"
#include "base/wording.h"
#include "jobs/listener.h"
#include "request/checks.h"
#include "request/transcript_formats.h"
#include "server/metrics.h"
#include "server/openai_body.h"
#include "server/submission.h"
#include "server/wire.h"

namespace kinevox::transcriptions {
namespace {

using http::Request;
using http::Response;
using Json = nlohmann::ordered_json;

constexpr const char* kKind = "transcription";
constexpr const char* kGranularities = "timestamp_granularities";

constexpr const char* kFields = R"(
  "model": {"type": "string", "description": "A name from /v1/models. OpenAI's names mean the default one."},
  "language": {"type": "string", "description": "A code or an English name. Without it, the language is detected."},
  "prompt": {"type": "string", "description": "Text that the recording is taken to follow, which guides spelling."},
  "response_format": {"enum": ["json", "text", "verbose_json", "srt", "vtt"], "default": "json"},
  "timestamp_granularities": {"type": "array", "maxItems": 2, "items": {"enum": ["segment", "word", "none"]},
                              "description": "For verbose_json. In srt and vtt, word gives each word a caption."},
  "temperature": {"const": 0},
  "chunking_strategy": {"const": "auto"},
  "stream": {"type": "boolean", "description": "With json or text. The one delta comes when the text is whole."},
  "device": {"type": "string"},
  "engine": {"type": "string"})";

constexpr const char* kTranscript = R"({"type": "object", "required": ["text", "usage", "warnings"], "properties": {
  "text": {"type": "string"},
  "usage": {"type": "object", "properties": {"type": {"const": "duration"}, "seconds": {"type": "integer"}}},
  "warnings": {"type": "array", "items": {"type": "string"}},
  "language": {"type": "string", "description": "In English. This and what follows are of verbose_json."},
  "language_code": {"type": "string"},
  "task": {"const": "transcribe"},
  "duration": {"type": "number"},
  "model": {"type": "string"},
  "engine": {"type": "string"},
  "device": {"type": "string"},
  "peak_memory_bytes": {"type": "integer"},
  "timings": {"type": "object"},
  "segments": {"type": "array", "items": {"type": "object", "required": ["id", "start", "end", "text"]}},
  "words": {"type": "array", "items": {"type": "object", "required": ["word", "start", "end"]}}}})";

struct Order {
  TranscriptionRequest request;
  std::string format;
  CaptionUnit unit = CaptionUnit::sentence;
  bool stream = false;

  bool is_captions() const { return format == "srt" || format == "vtt"; }
};

void read_timing(Fields& fields, Order& order) {
  std::set<std::string> asked;
  for (Fields& item : fields.items(kGranularities, 2)) {
    const std::string word = item.require<std::string>(kGranularities);
    if (word != "segment" && word != "word" && (word != "none" || order.is_captions())) {
      throw refusal(kGranularities, fmt::format("There are no timestamps by '{}'.", printable(word)),
                    "Use segment or word.");
    }
    asked.insert(word);
  }
  if (asked.contains("none") && asked.size() > 1)
    throw refusal(kGranularities, "None excludes the others.", "Give one.");
  if (order.is_captions()) {
    order.request.timing = Timing::words;
    order.unit = asked.contains("word") ? CaptionUnit::word : CaptionUnit::sentence;
  } else if (order.format == "verbose_json") {
    order.request.timing = asked.contains("word")   ? Timing::words
                           : asked.contains("none") ? Timing::none
                                                    : Timing::segments;
  } else if (!asked.empty()) {
    throw refusal(kGranularities, fmt::format("The format {} has no times.", order.format), "Use verbose_json.");
  }
}

void read_delivery(Fields& fields, Order& order) {
  order.format = fields.word("response_format").value_or("json");
  const bool plain = order.format == "json" || order.format == "text";
  if (!plain && !order.is_captions() && order.format != "verbose_json") {
    throw refusal("response_format", fmt::format("Kinevox has no format '{}'.", printable(order.format)),
                  "Use json, text, verbose_json, srt or vtt.");
  }
  order.stream = fields.get<bool>("stream").value_or(false);
  if (order.stream && !plain) throw refusal("stream", "A stream holds only text.", "Leave it out, or use json.");
  read_timing(fields, order);
}

Order read_order(OpenAiBody& body, const ServerSettings& settings) {
  Fields& fields = body.fields();
  const std::optional<std::filesystem::path> file = body.file();
  if (!file) throw refusal("file", "There is no recording.", "Send it as `curl -F file=@PATH` does.");
  Order order{
      .request = {.audio = *file, .language = fields.word("language"), .prompt = fields.get<std::string>("prompt")}};
  if (order.request.language && is_blank(*order.request.language)) order.request.language.reset();  // As forms send it.
  ListenerChoice listener{.model = fields.word("model"),
                          .device = parse_device(fields.word("device").value_or("auto")),
                          .engine = fields.word("engine").value_or("auto")};
  const bool openais = listener.model && (listener.model == "whisper-1" || listener.model->starts_with("gpt-"));
  if (openais && !settings.models.served.contains(*listener.model)) listener.model.reset();
  order.request.listener = settings.preference.applied_to(listener);
  read_delivery(fields, order);
  if (fields.get<double>("temperature").value_or(0) != 0) {
    throw refusal("temperature", "Kinevox always takes Whisper's likeliest words.", "Use 0, or leave it out.");
  }
  if (fields.word("chunking_strategy").value_or("auto") != "auto") {
    throw refusal("chunking_strategy", "Whisper's own timestamps decide where a recording is cut.", "Use auto.");
  }
  fields.finish();
  return order;
}

// OpenAI's typed clients need it in every segment. A high one is the sign of a loop.
double compression_ratio(const std::string& text) {
  const std::vector<Bytef> plain(text.begin(), text.end());
  uLongf size = ::compressBound(plain.size());
  std::vector<Bytef> packed(size);
  if (::compress(packed.data(), &size, plain.data(), plain.size()) != Z_OK) throw std::bad_alloc();
  return static_cast<double>(plain.size()) / static_cast<double>(size);
}

Json listen(const Request& request, const Order& order, const Inputs& inputs, const Services& services) {
  Json warnings = Json::array();
  const auto warn = [&](const std::string& text) { warnings.push_back(text); };
  const std::string model = find_whisper(services.runtime.models(), order.request.listener).name;
  ObservedRun observed(services.telemetry, {request.id(), kKind, model});
  const Stopwatch clock;
  try {
    const Run run{.id = request.id(), .stop = request.stop(), .events = observed.events({.notice = warn})};
    const SpeechEvents events{.progress = [&](const SpeechProgress&) { observed.phase("transcribing"); },
                              .warning = warn};
    const Transcript transcript = transcribe(services.runtime, order.request, events, run);
    observed.succeed();
    services.metrics.count_run(kKind, "succeeded", clock.seconds());
    Json report = report_of(transcript, order.request.timing);
    if (report.contains("segments")) {
      for (Json& segment : report["segments"]) segment["compression_ratio"] = compression_ratio(segment.at("text"));
    }
    report["usage"] = {{"type", "duration"}, {"seconds", static_cast<int>(std::ceil(transcript.duration))}};
    report["warnings"] = std::move(warnings);
    return report;
  } catch (const Error& error) {
    observed.fail(error);
    services.metrics.count_failed_run(kKind, error, clock.seconds());
    throw Error(without_paths(error, services, inputs.ids(), inputs.links()));
  }
}

Response create_transcription(const Request& request, const Services& services) {
  OpenAiBody body(request, "file", services);
  const Order order = read_order(body, services.settings);
  const Json report = listen(request, order, body.inputs(), services);
  const auto text = report.at("text").get<std::string>();
  if (order.stream) {
    return Response::events([text](http::EventStream& out) {
      out.send({.data = to_text({{"type", "transcript.text.delta"}, {"delta", text}})});
      out.send({.data = to_text({{"type", "transcript.text.done"}, {"text", text}})});
    });
  }
  if (order.format == "text") return Response::text(text + "\n");
  if (order.is_captions()) return Response::text(captions_of(report, parse_caption_format(order.format), order.unit));
  if (order.format == "verbose_json") return Response::json(report);
  return Response::json(Json{{"text", text}, {"usage", report.at("usage")}, {"warnings", report.at("warnings")}});
}

std::string schema_of_body(bool form) {
  return fmt::format(R"({{"type": "object", "properties": {{{}, {}}}}})",
                     file_properties("file", "Audio, or video with sound.", form), kFields);
}

}  // namespace

void add_routes(http::Routes& routes, const Services& services) {
  routes.add_schema("Transcript", kTranscript);
  routes.add(
      {.method = "POST",
       .path = "/v1/audio/transcriptions",
       .id = "createTranscription",
       .summary = "Write down what a recording says, as OpenAI's clients ask for it",
       .description = "It is no job, and ends when the client leaves.",
       .body = {{http::kMultipart, schema_of_body(true)}, {http::kJson, schema_of_body(false)}},
       .max_body_bytes = kMaxUploadBytes,
       .responses = {{200, "The transcript.", {{http::kJson, "Transcript"}, {"text/plain"}, {http::kEventStream}}},
                     {400, "A field is wrong, or the file has no sound. `param` names it."},
                     {404, "The server has no such model on its disk."},
                     {409, "The server runs only another model."},
                     {422, "This machine cannot do it."}}},
      [&services](const Request& request) { return create_transcription(request, services); });
}

}  // namespace kinevox::transcriptions
