// POST /v1/audio/speech and its preview.
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "base/stopwatch.h"
#include "request/checks.h"
#include "request/reports.h"
#include "server/base64.h"
#include "server/speech/routes.h"
#include "server/speech/speaking.h"
#include "server/submission.h"
#include "server/wire.h"

namespace kinevox::speech {
namespace {

using http::kJson;
using http::Request;
using http::Response;
using Json = nlohmann::ordered_json;

constexpr std::int64_t kMaxBodyBytes = std::int64_t{64} << 20;
constexpr std::size_t kMostWarningsInHead = 4;
constexpr double kTokensPerSecond = 12.5;

constexpr const char* kOwnProperties = R"(
  "input": {"type": "string", "minLength": 1},
  "response_format": {"enum": ["mp3", "opus", "aac", "flac", "wav", "pcm", "m4a", "m4b"], "default": "mp3"},
  "stream_format": {"enum": ["audio", "sse"], "default": "audio"},
  "job_defaults": {"type": "boolean", "default": false,
                   "description": "True chooses the voice, the steps and the rate of pcm as a job does."},
  "stream": {"type": "boolean", "default": true, "description": "False waits for the whole file, with its length."})";

constexpr const char* kPreview = R"({
  "model": {"type": "string"},
  "text": {"type": "string", "description": "The input, as the model would be given it."},
  "pieces": {"type": "array", "items": {"type": "string"}, "description": "The parts in which it would be said."},
  "warnings": {"type": "array", "items": {"type": "string"}}})";

enum class Delivery { audio, events, whole };

Delivery read_delivery(Fields& fields) {
  const std::string format = fields.word("stream_format").value_or("audio");
  const bool streamed = fields.get<bool>("stream").value_or(true);
  if (format == "audio") return streamed ? Delivery::audio : Delivery::whole;
  if (format != "sse") {
    throw refusal("stream_format", fmt::format("There is no stream format called '{}'.", format), "Use audio or sse.");
  }
  if (!streamed) throw refusal("stream", "Server-sent events are always a stream.", "Leave 'stream' out.");
  return Delivery::events;
}

// All of one request. Its response keeps it, so the last bytes go out before anything here is waited for.
class Call {
 public:
  Call(const Request& request, const Services& services) : Call(request, services, read_body(request)) {}

  Delivery delivery() const { return delivery_; }
  std::string content_type() const { return std::string(media_type(order_.request().format)); }

  void send(http::Stream& stream, Slots& slots) {
    for (std::string audio = begin(stream, slots); !audio.empty(); audio = utterance().next()) stream.write(audio);
  }

  void send(http::EventStream& events, Slots& slots) {
    for (std::string audio = begin(events, slots); !audio.empty(); audio = utterance().next()) {
      events.send({.data = fmt::format(R"({{"type":"speech.audio.delta","audio":"{}"}})", to_base64(audio))});
    }
    events.send({.data = to_text(done_event(utterance().closing()))});
  }

  Response whole(Slots& slots) const try {
    const http::SpooledFile file(services_.uploads.spool_folder());
    const Descriptor output = open_file(file.path(), O_RDWR);
    const Account account = speak(services_, performance(), slots.take(request_.stop()), output.get());
    Response response = Response::file(file.path(), content_type());
    std::ranges::copy(headers_of(account), std::back_inserter(response.headers));
    return response;
  } catch (const Error& error) {
    order_.rethrow(error);
  }

  Response preview() const try {
    const SpeechPreview preview = services_.speech.preview(order_.request(), request_.stop());
    return Response::json(Json{{"model", order_.model()},
                               {"text", preview.text},
                               {"pieces", preview.pieces},
                               {"warnings", order_.warnings()}});
  } catch (const Error& error) {
    order_.rethrow(error);
  }

 private:
  Call(const Request& request, const Services& services, Given given)
      : request_(request),
        services_(services),
        delivery_(read_own_fields(given.fields)),
        job_defaults_(given.fields.get<bool>("job_defaults").value_or(false)),
        order_(services, std::move(given),
               {.text_field = "input", .format = AudioFormat::mp3, .of_job = job_defaults_}) {}

  static Delivery read_own_fields(Fields& fields) {
    fields.refuse("text", "There is no field called 'text' here.", "Call it 'input'.");
    fields.refuse("format", "There is no field called 'format' here.", "Call it 'response_format'.");
    return read_delivery(fields);
  }

  Performance performance() const { return {order_, request_.id(), request_.stop()}; }
  Utterance& utterance() { return utterance_.value(); }

  // Gives the first audio. Until there is some, a failure is an ordinary error response.
  std::string begin(auto& stream, Slots& slots) {
    std::string audio = utterance_.emplace(services_, performance(), slots.take(request_.stop())).next();
    for (const auto& [name, value] : headers_of(utterance().opening())) stream.add_header(name, value);
    return audio;
  }

  http::Fields headers_of(const Account& account) const {
    http::Fields headers = {{"X-TTS-Model", order_.model()},
                            {"X-Kinevox-Device", to_string(account.start.device)},
                            {"X-Kinevox-Reason", account.route.reason},
                            {"X-Kinevox-Sample-Rate", std::to_string(account.start.sample_rate)},
                            {"X-Kinevox-Seed", std::to_string(order_.request().seed)}};
    if (account.start.voice) headers.push_back({"X-Kinevox-Voice", *account.start.voice});
    if (const std::span all(account.warnings); !all.empty()) {
      const auto shown = all.first(std::min(all.size(), kMostWarningsInHead));
      headers.push_back({"X-Kinevox-Warning", fmt::format("{}", fmt::join(shown, " "))});
    }
    if (account.result.truncated) headers.push_back({"X-Kinevox-Truncated", "true"});
    return headers;
  }

  // The models count tokens in different ways, and Piper has none. So these are characters, and 80 ms of speech.
  Json done_event(const Account& account) const {
    const std::int64_t input = order_.characters();
    const std::int64_t output = std::llround(account.result.duration * kTokensPerSecond);
    return {{"type", "speech.audio.done"},
            {"usage", {{"input_tokens", input}, {"output_tokens", output}, {"total_tokens", input + output}}},
            {"warnings", account.warnings},
            {"result", report_of(order_.request(), account.result, clock_.seconds())}};
  }

  const Request& request_;
  const Services& services_;
  const Stopwatch clock_;
  const Delivery delivery_;
  const bool job_defaults_;
  const Order order_;
  std::optional<Utterance> utterance_;
};

Response create_speech(const Request& request, const Services& services, Slots& slots) {
  const auto call = std::make_shared<Call>(request, services);
  if (call->delivery() == Delivery::whole) return call->whole(slots);
  const auto send = [call, &slots](auto& stream) { call->send(stream, slots); };
  return call->delivery() == Delivery::events ? Response::events(send) : Response::stream(call->content_type(), send);
}

}  // namespace

void add_http_routes(http::Routes& routes, const Services& services, const std::shared_ptr<Slots>& slots) {
  routes.add_schema("SpeechRequest", fmt::format(R"({{"type": "object", "required": ["input"],
                                                     "additionalProperties": false, "properties": {{{}, {}}}}})",
                                                 kOwnProperties, option_properties()));
  const std::vector<http::Content> body = {{kJson, "SpeechRequest"}, {http::kMultipart, "SpeechRequest"}};
  const http::Answer absent{404, "There is no such model here."};
  const http::Answer pinned{409, "The server is pinned to another model."};
  http::Answer audio{200, "The audio, or events that carry it. X-TTS-Model and X-Kinevox-* say how it was made."};
  for (const AudioFormat format : kAudioFormats) audio.content.push_back({std::string(media_type(format))});
  audio.content.push_back({http::kEventStream});

  routes.add(
      {.method = "POST",
       .path = "/v1/audio/speech",
       .id = "createSpeech",
       .summary = "Speak a text, and send the audio as it is made",
       .description = "A form may carry ref_audio as a file. A failure after the first byte breaks the body off.",
       .body = body,
       .max_body_bytes = kMaxBodyBytes,
       .responses = {audio, absent, pinned}},
      [&services, slots](const Request& request) { return create_speech(request, services, *slots); });

  routes.add({.method = "POST",
              .path = "/v1/audio/speech/preview",
              .id = "previewSpeech",
              .summary = "Show how a text would be read",
              .body = body,
              .max_body_bytes = kMaxBodyBytes,
              .responses = {{200, "The text in words.", {{kJson, record_schema(kPreview)}}}, absent, pinned}},
             [&services](const Request& request) { return Call(request, services).preview(); });
}

}  // namespace kinevox::speech
