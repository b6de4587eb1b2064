// Connecting to the broker with NATS's C library, and that library's failures as errors.
#pragma once

#include <nats/nats.h>

#include <cstdint>
#include <memory>
#include <string>

#include "server/cluster/broker.h"

namespace kinevox::cluster {

inline constexpr std::int64_t kAnswerMilliseconds = 10'000;
inline constexpr auto kNoCode = static_cast<jsErrCode>(0);  // As the library sets it where JetStream gave none.

template <auto Destroy>
struct DestroyWith {
  void operator()(auto* handle) const noexcept { Destroy(handle); }
};
template <class T, auto Destroy>
using Owned = std::unique_ptr<T, DestroyWith<Destroy>>;
using Connection = Owned<natsConnection, natsConnection_Destroy>;

BrokerAway away();

// Throws away() if the failure may pass, and otherwise the broker's refusal.
void check(natsStatus status, jsErrCode code = kNoCode);

// HOST:PORT, which unlike the URL may be shown.
std::string address_of(const std::string& url);

// With the settings' TLS and credentials. Once made, it reconnects for ever.
Connection connect_to(const Settings& settings);

}  // namespace kinevox::cluster
