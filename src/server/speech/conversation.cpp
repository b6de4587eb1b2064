// The WebSocket that takes a language model's replies piece by piece. docs/speech-api.md has its messages.
#include <algorithm>
#include <atomic>
#include <deque>
#include <nlohmann/json.hpp>

#include "jobs/fit.h"
#include "request/checks.h"
#include "server/http/failure.h"
#include "server/speech/routes.h"
#include "server/speech/speaking.h"
#include "server/speech/voice_list.h"
#include "server/speech/voice_sample.h"
#include "server/submission.h"
#include "server/wire.h"

namespace kinevox::speech {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kMostWaiting = 256;
constexpr int kCloningRate = 24'000;  // What a Base model hears of a recording.

// A reply that is under way holds a slot and the lease, which a client that has gone quiet must not keep.
constexpr double kUsualTextTimeout = 60;
constexpr double kLongestTextTimeout = 600;

// What the client is owed an answer to: a reply, or with no number an interruption.
struct Turn {
  int number = 0;
  TextFeed feed;
  std::size_t bytes = 0;  // Only the listening thread uses it.
  bool empty = false;     // It ended before it had any text.
  std::atomic<bool> timed_out = false;
  std::stop_source stop;
};

// The request's thread listens, and never writes. Another speaks the turns in order, and writes all that is written.
class Conversation {
 public:
  Conversation(const http::Request& request, const Services& services, Slots& slots, http::WebSocket& socket,
               Given given)
      : request_(request),
        services_(services),
        slots_(slots),
        socket_(socket),
        text_timeout_(read_timeout(given.fields)),
        order_(services, std::move(given), {}) {}

  void run() {
    check_query();
    if (makes_up_voice(ModelKind::Variant::base)) check_clonable();
    send({{"type", "ready"},
          {"model", order_.model()},
          {"sample_rate", or_null(order_.request().sample_rate)},
          {"seed", order_.request().seed},
          {"warnings", standing_warnings()}});
    const std::jthread speaker([this](const std::stop_token& stop) { speak_turns(stop); });
    while (true) {
      if (open_ && !socket_.await_message(text_timeout_)) {
        open_->timed_out = true;
        end_reply();
      }
      const std::optional<http::WebSocketMessage> message = socket_.receive(request_.stop());
      if (!message) return;
      obey(*message);
    }
  }

 private:
  static double read_timeout(Fields& fields) {
    const std::optional<double> seconds = fields.get<double>("text_timeout");
    check_range("text_timeout", seconds, 0.1, kLongestTextTimeout);
    return seconds.value_or(kUsualTextTimeout);
  }

  // A model on disk knows its own languages and speakers. Of one that is not, only the presets are known.
  void check_query() const try {
    const Models& models = services_.runtime.models();
    const ListedModel model = models.describe_speech(order_.model());
    SpeechRequest trial = order_.request();
    trial.text = "Hello.";
    if (model.state != ListedModel::State::ready) return check_preset(trial, presets_in(models, model), model.name);
    services_.speech.outline(trial, request_.stop());
  } catch (const Error& error) {
    order_.rethrow(error);
  }

  // hold_voice() clones the audio as it was sent, which must still be the model's own.
  void check_clonable() const {
    const auto refuse = [&](const char* field, const char* effect) {
      throw refusal(
          field,
          fmt::format("{} keeps the voice that it makes up by cloning its first reply, so {}.", order_.model(), effect),
          "Use a saved voice, or leave the option out.");
    };
    if (order_.request().speed != 1) refuse("speed", "'speed' would apply twice");
    if (order_.request().sample_rate < kCloningRate) refuse("sample_rate", "a 'sample_rate' under 24000 would dull it");
  }

  bool makes_up_voice(ModelKind::Variant variant) const {
    return !order_.request().voice && !order_.request().ref_audio &&
           services_.runtime.models().describe_speech(order_.model()).kind.variant == variant;
  }

  std::vector<std::string> standing_warnings() const {
    std::vector<std::string> warnings = order_.warnings();
    if (makes_up_voice(ModelKind::Variant::voice_design)) {
      warnings.push_back(
          fmt::format("{} designs a voice for each reply. Use a saved voice to keep one.", order_.model()));
    }
    return warnings;
  }

  // A Base model with no recording would make up another voice for each reply, so it clones the first that was heard.
  void hold_voice() {
    if (sample_ && sample_->suffices()) order_.clone(sample_->to_wav(services_.uploads.spool_folder()));
    sample_.reset();
    if (makes_up_voice(ModelKind::Variant::base)) sample_.emplace(order_.request().sample_rate.value());
  }

  void obey(const http::WebSocketMessage& message) {
    Fields fields(nlohmann::json::parse(message.binary ? "" : message.data, nullptr, /*allow_exceptions=*/false));
    const auto type = fields.require<std::string>("type");
    const std::string text = type == "text" ? fields.require<std::string>("text") : "";
    fields.finish();
    if (type == "text") return add_text(text);
    if (type == "end") return end_reply();
    if (type == "interrupt") return interrupt();
    throw refusal("type", "There is no message of this type.", "Send text, end or interrupt.");
  }

  void add_text(const std::string& text) {
    if (!open_ && is_blank(text)) return;
    if (!open_) open_ = enqueue(++replies_);
    open_->bytes += text.size();
    std::size_t unsaid = 0;
    for (const std::scoped_lock lock(mutex_); const auto& turn : turns_) unsaid += turn->bytes;
    if (unsaid > kMaxTextBytes) throw too_much(fmt::format("{} MiB of text", kMaxTextBytes >> 20));
    open_->feed.add(text);
  }

  void end_reply() {
    if (open_) {
      std::exchange(open_, nullptr)->feed.end();
    } else {
      enqueue(++replies_, /*empty=*/true);
    }
  }

  void interrupt() {
    open_.reset();
    for (const std::scoped_lock lock(mutex_); const auto& turn : turns_) turn->stop.request_stop();
    enqueue(/*number=*/0);
  }

  std::shared_ptr<Turn> enqueue(int number, bool empty = false) {
    auto turn = std::make_shared<Turn>();
    turn->number = number;
    turn->empty = empty;
    const std::scoped_lock lock(mutex_);
    if (turns_.size() >= kMostWaiting) throw too_much(fmt::format("{} replies", kMostWaiting));
    turns_.push_back(turn);
    changed_.notify_all();
    return turn;
  }

  static Error too_much(const std::string& limit) {
    return Error({.code = ErrorCode::too_large,
                  .cause = fmt::format("More than {} would be waiting to be said.", limit),
                  .remedy = "Wait for a reply to be done before sending more."});
  }

  void speak_turns(const std::stop_token& stop) try {
    for (std::unique_lock lock(mutex_); changed_.wait(lock, stop, [&] { return !turns_.empty(); });
         turns_.pop_front()) {
      if (stop.stop_requested()) return;
      const std::shared_ptr<Turn> turn = turns_.front();
      lock.unlock();
      answer(*turn, stop);
      lock.lock();
    }
  } catch (const std::exception&) {
    socket_.close(http::CloseCode::internal_error);  // If it is not closed already.
  }

  // A reply that fails leaves the conversation open.
  void answer(Turn& turn, const std::stop_token& stop) {
    if (turn.number == 0) return send({{"type", "interrupted"}});
    const std::stop_callback on_closing(stop, [&] { turn.stop.request_stop(); });
    try {
      Account account = turn.empty ? Account() : say(turn);
      if (turn.timed_out) {
        account.warnings.push_back(fmt::format("The reply was ended after {} s with no text.", text_timeout_));
      }
      if (!turn.stop.stop_requested()) send("done", turn, closing_json(account));
    } catch (const std::exception& exception) {
      if (!turn.stop.stop_requested()) send("error", turn, {{"error", http::failure_json(exception)}});
    }
  }

  Account say(Turn& turn) {
    hold_voice();
    const std::stop_token stop = turn.stop.get_token();
    const std::string id = fmt::format("{}-{}", request_.id(), turn.number);
    Utterance utterance(services_, {order_, id, stop, &turn.feed}, slots_.take(stop));
    std::string audio = utterance.next();
    send("start", turn, opening_json(utterance.opening()));
    for (; !audio.empty(); audio = utterance.next()) {
      socket_.send_binary(audio);
      if (sample_) sample_->add(audio);
    }
    return utterance.closing();
  }

  void send(const Json& message) { socket_.send_text(to_text(message)); }

  void send(const char* type, const Turn& turn, const Json& rest) {
    Json message = {{"type", type}, {"reply", turn.number}};
    message.update(rest);
    send(message);
  }

  const http::Request& request_;
  const Services& services_;
  Slots& slots_;
  http::WebSocket& socket_;
  const double text_timeout_;
  Order order_;  // These two are the speaking thread's.
  std::optional<VoiceSample> sample_;
  std::shared_ptr<Turn> open_;  // The reply that text goes to.
  int replies_ = 0;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::shared_ptr<Turn>> turns_;  // The first is being answered.
};

}  // namespace

void add_conversation_route(http::Routes& routes, const Services& services, const std::shared_ptr<Slots>& slots) {
  const http::Parameter timeout{"text_timeout", http::In::query, "Seconds with no text after which a reply is ended.",
                                fmt::format(R"({{"type": "number", "minimum": 0.1, "maximum": {}, "default": {}}})",
                                            kLongestTextTimeout, kUsualTextTimeout)};
  routes.add({.method = "GET",
              .path = "/v1/audio/speech/stream",
              .id = "converse",
              .summary = "Speak text that comes piece by piece, over a WebSocket",
              .description = "The client sends JSON messages whose type is text, end or interrupt.",
              .parameters = option_parameters({timeout}),
              .responses = {{101, "Binary messages are mono PCM16, at 24 kHz unless sample_rate is given."}},
              .starts_work = true},
             [&services, slots](const http::Request& request) {
               return http::Response::websocket([&](http::WebSocket& socket) {
                 Conversation(request, services, *slots, socket, read_query(request)).run();
               });
             });
}

}  // namespace kinevox::speech
