#include "server/cluster/broker.h"

#include <fmt/core.h>
#include <nats/nats.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "server/cluster/connection.h"

namespace kinevox::cluster {
namespace {

constexpr std::int64_t kLargestChunk = 512 << 10;
constexpr double kNanoseconds = 1e9;

using OwnedMessage = Owned<natsMsg, natsMsg_Destroy>;

std::string data_of(const natsMsg* message) {
  const int size = natsMsg_GetDataLength(message);
  return size > 0 ? std::string(natsMsg_GetData(message), size) : std::string();
}

}  // namespace

struct Subscription::Handle {
  Owned<natsSubscription, natsSubscription_Destroy> subscription;
};

std::optional<Message> Subscription::next(double seconds) const {
  const auto milliseconds = static_cast<std::int64_t>(seconds * 1000);
  natsMsg* raw = nullptr;
  const natsStatus status =
      handle_ ? natsSubscription_NextMsg(&raw, handle_->subscription.get(), milliseconds) : NATS_CONNECTION_CLOSED;
  if (status == NATS_NO_RESPONDERS) return Message{.is_status = true};
  if (status == NATS_CONNECTION_CLOSED) std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
  if (status != NATS_OK) return std::nullopt;
  const OwnedMessage message(raw);
  const char* reply = natsMsg_GetReply(raw);
  const char* code = nullptr;
  return Message{.subject = natsMsg_GetSubject(raw),
                 .reply = reply != nullptr ? reply : "",
                 .data = data_of(raw),
                 .is_status = natsMsgHeader_Get(raw, "Status", &code) == NATS_OK};
}

struct Broker::Handles {
  bool is_connected() const { return natsConnection_Status(connection.get()) == NATS_CONN_STATUS_CONNECTED; }

  // While it reconnects, the library would keep a request and send it when nobody waits for the answer any more.
  jsCtx* jetstream() const {
    if (!is_connected()) throw away();
    return context.get();
  }

  OwnedMessage last(const std::string& stream, const std::string& subject) const {
    jsDirectGetMsgOptions wanted;
    jsDirectGetMsgOptions_Init(&wanted);
    wanted.LastBySubject = subject.c_str();
    natsMsg* message = nullptr;
    const natsStatus status = js_DirectGetMsg(&message, jetstream(), stream.c_str(), nullptr, &wanted);
    if (status != NATS_NOT_FOUND) check(status);
    return OwnedMessage(message);
  }

  Connection connection;
  Owned<jsCtx, jsCtx_Destroy> context;
};

Broker::Broker(const Settings& settings) : handles_(std::make_unique<Handles>()) {
  handles_->connection = connect_to(settings);

  jsOptions options;
  jsOptions_Init(&options);
  options.Wait = kAnswerMilliseconds;
  jsCtx* context = nullptr;
  check(natsConnection_JetStream(&context, handles_->connection.get(), &options));
  handles_->context.reset(context);
  jsAccountInfo* account = nullptr;
  if (js_GetAccountInfo(&account, context, nullptr, nullptr) != NATS_OK) {
    throw Error({.code = ErrorCode::unavailable,
                 .cause = fmt::format("The broker at {} offers us no JetStream.", address_of(settings.url.value())),
                 .remedy = "Start nats-server with --jetstream, and enable that for the account."});
  }
  jsAccountInfo_Destroy(account);
}

Broker::~Broker() = default;

bool Broker::is_closed() const { return natsConnection_IsClosed(handles_->connection.get()); }

std::size_t Broker::chunk_bytes() const {
  return std::clamp<std::int64_t>(natsConnection_GetMaxPayload(handles_->connection.get()) / 2, 1, kLargestChunk);
}

std::string Broker::new_inbox() {
  natsInbox* inbox = nullptr;
  check(natsInbox_Create(&inbox));
  return Owned<natsInbox, natsInbox_Destroy>(inbox).get();
}

Subscription Broker::subscribe(const std::string& subject) const {
  Subscription made;
  natsSubscription* subscription = nullptr;
  const natsStatus status = natsConnection_SubscribeSync(&subscription, handles_->connection.get(), subject.c_str());
  if (status == NATS_CONNECTION_CLOSED) return made;
  check(status);
  made.handle_ = std::make_shared<Subscription::Handle>();
  made.handle_->subscription.reset(subscription);
  return made;
}

void Broker::send(const std::string& subject, std::string_view data, const std::string& reply) const {
  if (!handles_->is_connected()) return;
  natsConnection* connection = handles_->connection.get();
  const int size = static_cast<int>(data.size());
  reply.empty() ? natsConnection_Publish(connection, subject.c_str(), data.data(), size)
                : natsConnection_PublishRequest(connection, subject.c_str(), reply.c_str(), data.data(), size);
}

void Broker::declare_stream(const std::string& stream, const std::string& subjects, bool work_queue) const {
  const char* filter = subjects.c_str();
  jsStreamConfig config;
  jsStreamConfig_Init(&config);
  config.Name = stream.c_str();
  config.Subjects = &filter;
  config.SubjectsLen = 1;
  config.Retention = work_queue ? js_WorkQueuePolicy : js_LimitsPolicy;
  config.Storage = js_FileStorage;
  config.MaxMsgsPerSubject = 1;
  config.AllowDirect = true;
  jsErrCode code = kNoCode;
  const natsStatus status = js_AddStream(nullptr, handles_->jetstream(), &config, nullptr, &code);
  if (code != JSStreamNameExistErr) check(status, code);  // Its owner may have given it limits or replicas.
}

void Broker::declare_consumer(const std::string& stream, const std::string& name, const std::string& subjects,
                              double ack_seconds) const {
  jsConsumerConfig config;
  jsConsumerConfig_Init(&config);
  config.Durable = name.c_str();
  config.FilterSubject = subjects.c_str();
  config.DeliverPolicy = js_DeliverAll;
  config.AckPolicy = js_AckExplicit;
  config.AckWait = static_cast<std::int64_t>(ack_seconds * kNanoseconds);
  jsConsumerInfo* found = nullptr;
  jsErrCode code = kNoCode;
  natsStatus status = js_GetConsumerInfo(&found, handles_->jetstream(), stream.c_str(), name.c_str(), nullptr, &code);
  const Owned<jsConsumerInfo, jsConsumerInfo_Destroy> known(found);
  if (status != NATS_NOT_FOUND) check(status, code);
  if (known && known->Config->AckWait == config.AckWait) return;
  status = (known ? js_UpdateConsumer : js_AddConsumer)(nullptr, handles_->jetstream(), stream.c_str(), &config,
                                                        nullptr, &code);
  check(status, code);
}

void Broker::store(const std::string& subject, std::string_view data) const {
  jsErrCode code = kNoCode;
  const natsStatus status = js_Publish(nullptr, handles_->jetstream(), subject.c_str(), data.data(),
                                       static_cast<int>(data.size()), nullptr, &code);
  check(status, code);
}

std::optional<std::string> Broker::load(const std::string& stream, const std::string& subject) const {
  const OwnedMessage message = handles_->last(stream, subject);
  return message ? std::optional(data_of(message.get())) : std::nullopt;
}

std::vector<std::string> Broker::subjects(const std::string& stream, const std::string& filter) const {
  jsOptions options;
  jsOptions_Init(&options);
  options.Stream.Info.SubjectsFilter = filter.c_str();
  jsStreamInfo* found = nullptr;
  jsErrCode code = kNoCode;
  const natsStatus status = js_GetStreamInfo(&found, handles_->jetstream(), stream.c_str(), &options, &code);
  check(status, code);
  const Owned<jsStreamInfo, jsStreamInfo_Destroy> info(found);
  std::vector<std::string> names;
  const jsStreamStateSubjects* listed = info->State.Subjects;
  for (int i = 0; listed != nullptr && i < listed->Count; ++i) names.emplace_back(listed->List[i].Subject);
  return names;
}

// One by one, since after a purge of some subjects nats-server 2.9.10 still counts their bytes against its limits.
void Broker::erase(const std::string& stream, const std::string& filter) const {
  for (const std::string& subject : subjects(stream, filter)) {
    const OwnedMessage message = handles_->last(stream, subject);
    if (!message) continue;
    jsErrCode code = kNoCode;
    const natsStatus status =
        js_DeleteMsg(handles_->jetstream(), stream.c_str(), natsMsg_GetSequence(message.get()), nullptr, &code);
    if (status != NATS_OK && handles_->last(stream, subject)) check(status, code);  // Another may have come first.
  }
}

// By JetStream's documented messages, since libnats 3.4 cannot wait for the answer to a pull that does not wait.
std::optional<Message> Broker::pull(const std::string& stream, const std::string& consumer) const {
  const std::string inbox = new_inbox();
  const Subscription answers = subscribe(inbox);
  send(fmt::format("$JS.API.CONSUMER.MSG.NEXT.{}.{}", stream, consumer), R"({"batch": 1, "no_wait": true})", inbox);
  constexpr std::int64_t kStep = 250;
  for (std::int64_t waited = 0; waited < kAnswerMilliseconds && handles_->is_connected(); waited += kStep) {
    std::optional<Message> answer = answers.next(kStep / 1000.0);
    if (answer) return answer->is_status ? std::nullopt : std::move(answer);
  }
  throw away();
}

void Broker::keep(const Message& pulled) const { send(pulled.reply, "+WPI"); }

void Broker::acknowledge(const Message& pulled) const { send(pulled.reply, "+ACK"); }

void Broker::give_back(const Message& pulled, double delay_seconds) const {
  const auto delay = static_cast<std::int64_t>(delay_seconds * kNanoseconds);
  send(pulled.reply, delay > 0 ? fmt::format(R"(-NAK {{"delay": {}}})", delay) : "-NAK");
}

}  // namespace kinevox::cluster
