// The WebSocket /stream of groxaxo's realtime server: the text is in the query, and the client only listens.
#include <nlohmann/json.hpp>

#include "base/utc.h"
#include "server/speech/routes.h"
#include "server/speech/speaking.h"
#include "server/submission.h"
#include "server/wire.h"

namespace kinevox::speech {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kAssumedRate = 48'000;  // That server never says its rate, so its clients have this one built in.

// A page that is told to say something else closes its socket and opens another at once.
constexpr double kSecondsForASlot = 0.25;

// As that server writes it: "2026-03-01 17:30:00.250", in UTC+8.
std::string timestamp() {
  std::string time = format_utc(unix_seconds() + 8 * 3600);
  time.pop_back();
  return time.replace(time.find('T'), 1, " ");
}

void log_to(http::WebSocket& socket, const char* event, const Json& data = Json::object()) {
  socket.send_text(to_text({{"type", "log"}, {"event", event}, {"data", data}, {"timestamp", timestamp()}}));
}

void stream_speech(const http::Request& request, const Services& services, Slots& slots, http::WebSocket& socket) {
  const Order order(services, read_query(request), {.text_field = "text", .pcm_rate = kAssumedRate});
  const SpeechRequest& asked = order.request();
  log_to(socket, "backend_request_received",
         {{"text_length", order.characters()},
          {"cfg_scale", or_null(asked.cfg_scale)},
          {"inference_steps", or_null(asked.steps)},
          {"voice", or_null(asked.voice)},
          {"temperature", or_null(asked.sampling.temperature)},
          {"model", order.model()},
          {"sample_rate", or_null(asked.sample_rate)},
          {"seed", asked.seed}});
  try {
    Utterance utterance(services, {order, request.id(), request.stop()}, slots.take(request.stop(), kSecondsForASlot));
    socket.send_binary(utterance.next());
    log_to(socket, "backend_first_chunk_sent", opening_json(utterance.opening()));
    for (std::string audio; !(audio = utterance.next()).empty();) socket.send_binary(audio);
    log_to(socket, "backend_stream_complete", closing_json(utterance.closing()));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::cancelled) throw;
    log_to(socket, error.code() == ErrorCode::busy ? "backend_busy" : "generation_error", {{"message", error.what()}});
    throw;
  }
}

}  // namespace

void add_stream_route(http::Routes& routes, const Services& services, const std::shared_ptr<Slots>& slots) {
  routes.add({.method = "GET",
              .path = "/stream",
              .id = "streamSpeech",
              .summary = "Speak a text over a WebSocket, as groxaxo's VibeVoice server does",
              .parameters = option_parameters({{.name = "text", .description = "What to say.", .required = true}}),
              .responses = {{101, "Binary messages are mono PCM16, at 48 kHz unless sample_rate is given."}},
              .starts_work = true},
             [&services, slots](const http::Request& request) {
               return http::Response::websocket(
                   [&](http::WebSocket& socket) { stream_speech(request, services, *slots, socket); });
             });
}

}  // namespace kinevox::speech
