#include "server/cluster/connection.h"

#include <fmt/core.h>
#include <unistd.h>

#include <regex>

#include "base/log.h"
#include "request/checks.h"
#include "request/speech.h"

namespace kinevox::cluster {
namespace {

constexpr std::int64_t kPingMilliseconds = 2000;
constexpr int kPingsMissed = 4;
constexpr std::int64_t kReconnectMilliseconds = 500;

// The library's words for this thread's last failure, less the place in its source.
std::string reason_of(natsStatus status) {
  const char* last = nats_GetLastError(nullptr);
  std::string text = last != nullptr ? last : natsStatus_GetText(status);
  if (const std::size_t end = text.find("): "); text.starts_with('(') && end != std::string::npos) {
    text.erase(0, end + 3);
  }
  return text;
}

bool insists_on_tls(const Settings& settings) {
  return settings.url.value().starts_with("tls://") || settings.ca || settings.key;
}

void set_security(natsOptions* options, const Settings& settings) {
  const auto readable = [](const char* field, const std::filesystem::path& file) {
    if (::access(file.c_str(), R_OK) != 0) throw blame(field, io_error("read", file.string()));
    return file.c_str();
  };
  const auto loaded = [](const char* field, natsStatus status) {
    if (status == NATS_OK) return;
    throw refusal(field, fmt::format("The file cannot be used: {}.", reason_of(status)), "Give one in PEM.");
  };
  if (settings.certificate.has_value() != settings.key.has_value()) {
    throw refusal(settings.key ? "cluster_cert" : "cluster_key", "A certificate and its key go together.",
                  "Give both --cluster-cert and --cluster-key.");
  }
  if (insists_on_tls(settings)) natsOptions_SetSecure(options, true);  // The library takes no notice of the scheme.
  if (settings.ca) {
    loaded("cluster_ca", natsOptions_LoadCATrustedCertificates(options, readable("cluster_ca", *settings.ca)));
  }
  if (settings.certificate && settings.key) {
    loaded("cluster_cert", natsOptions_LoadCertificatesChain(options, readable("cluster_cert", *settings.certificate),
                                                             readable("cluster_key", *settings.key)));
  }
  if (settings.credentials) {
    check(natsOptions_SetUserCredentialsFromFiles(options, readable("cluster_credentials", *settings.credentials),
                                                  nullptr));
  }
}

Owned<natsOptions, natsOptions_Destroy> options_for(const Settings& settings) {
  natsOptions* options = nullptr;
  check(natsOptions_Create(&options));
  Owned<natsOptions, natsOptions_Destroy> owned(options);
  check(natsOptions_SetURL(options, settings.url.value().c_str()));
  natsOptions_SetName(options, "kinevox");
  natsOptions_SetTimeout(options, kAnswerMilliseconds / 2);
  natsOptions_SetWriteDeadline(options, kAnswerMilliseconds);
  natsOptions_SetPingInterval(options, kPingMilliseconds);
  natsOptions_SetMaxPingsOut(options, kPingsMissed);
  natsOptions_SetMaxReconnect(options, -1);
  natsOptions_SetReconnectWait(options, kReconnectMilliseconds);
  natsOptions_SetFailRequestsOnDisconnect(options, true);
  natsOptions_SetSendAsap(options, true);
  natsOptions_SetDisconnectedCB(
      options,
      [](natsConnection* connection, void*) {
        if (!natsConnection_IsClosed(connection)) log_event("broker_lost");
      },
      nullptr);
  natsOptions_SetReconnectedCB(
      options, [](natsConnection*, void*) { log_event("broker_found"); }, nullptr);
  // Or the library would print to stderr, which is the log.
  natsOptions_SetErrorHandler(
      options,
      [](natsConnection*, natsSubscription*, natsStatus status, void*) {
        log_event("broker_error", {{"error", std::string_view(natsStatus_GetText(status))}});
      },
      nullptr);
  set_security(options, settings);
  return owned;
}

// Under TLS 1.3, a broker that misses our certificate just hangs up, after the handshake.
Error not_connected(const std::string& address, natsStatus status, bool with_tls) {
  const std::string reason = reason_of(status);
  const char* remedy = "Start it with `nats-server --jetstream`, and check the address.";
  if (status == NATS_CONNECTION_AUTH_FAILED || reason.find("uthorization") != std::string::npos) {
    remedy = "Put USER:PASSWORD@ or TOKEN@ before the host, or give --cluster-credentials.";
  } else if (status == NATS_SECURE_CONNECTION_WANTED) {
    remedy = "Give the broker a certificate, or use nats:// with no TLS option.";
  } else if (status == NATS_SSL_ERROR || (with_tls && status != NATS_NO_SERVER && status != NATS_TIMEOUT)) {
    remedy = "Use a name that its certificate has, give --cluster-ca for its authority, and --cluster-cert if it asks.";
  }
  return Error({.code = ErrorCode::unavailable,
                .cause = fmt::format("Cannot connect to the cluster's broker at {}: {}.", address, reason),
                .remedy = remedy});
}

}  // namespace

BrokerAway away() {
  return BrokerAway({.code = ErrorCode::unavailable,
                     .cause = "The cluster's broker does not answer.",
                     .remedy = "Check that nats-server runs, and that this machine can reach it."});
}

void check(natsStatus status, jsErrCode code) {
  if (status == NATS_OK) return;
  if (status != NATS_ERR || code == JSStreamNotFoundErr || code == JSClusterNotAvailErr) throw away();
  throw Error({.code = ErrorCode::unavailable,
               .cause = fmt::format("The cluster's broker refuses: {}.", reason_of(status)),
               .remedy = "See the log of nats-server. Its disk, or its max_file_store, may be too small."});
}

std::string address_of(const std::string& url) {
  static const std::regex form(R"((?:(?:nats|tls)://)?(?:\S*@)?((?:[\w.-]+|\[[0-9a-fA-F:.]+\])(?::\d{1,5})?)/?)");
  constexpr std::size_t kLongest = 2048;
  if (std::smatch parts; url.size() <= kLongest && std::regex_match(url, parts, form)) return parts[1];
  throw refusal("cluster", "That is not the address of a NATS server.",
                "Write nats://HOST:PORT or tls://HOST:PORT, with any USER:PASSWORD@ or TOKEN@ before the host.");
}

Connection connect_to(const Settings& settings) {
  const std::string address = address_of(settings.url.value());
  natsConnection* connection = nullptr;
  if (const natsStatus status = natsConnection_Connect(&connection, options_for(settings).get()); status != NATS_OK) {
    throw not_connected(address, status, insists_on_tls(settings));
  }
  return Connection(connection);
}

}  // namespace kinevox::cluster
