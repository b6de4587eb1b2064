// Running an order, under telemetry and the metrics.
#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "server/speech/order.h"
#include "server/speech/slots.h"
#include "server/speech/spool.h"

namespace kinevox::speech {

struct Performance {
  const Order& order;
  std::string id;  // For the log, the profile and the lease.
  std::stop_token stop;
  TextFeed* feed = nullptr;
};

// What a client is told of its speech.
struct Account {
  SpeechStart start;
  Route route;
  std::vector<std::string> warnings;
  SpeechResult result;  // At the end.
};

// As the WebSockets tell it, before the first audio and after the last.
nlohmann::ordered_json opening_json(const Account& account);
nlohmann::ordered_json closing_json(const Account& account);

// Says it into `output`. The slot is given back the moment that the worker is done or `stop` fires.
Account speak(const Services& services, const Performance& performance, Slot slot, int output,
              const std::function<void(const Account&)>& started = nullptr);

// Speech that is made at the worker's pace and taken at the client's, so a slow client holds no slot, worker or lease.
// Destroying this cancels what is left.
class Utterance {
 public:
  Utterance(const Services& services, const Performance& performance, Slot slot);

  // Waits for more of the audio, in whole samples if it is PCM. Gives none at a clean end, and throws at any other.
  std::string next();

  // As it was before the first audio, once next() has given that; and at the end, once next() has given none.
  const Account& opening() const { return opening_; }
  const Account& closing() const { return closing_; }

 private:
  void run(const Services& services, Slot slot, const std::stop_token& unwanted);

  const Performance performance_;
  Spool spool_;
  Account opening_;
  Account closing_;
  std::jthread thread_;
};

}  // namespace kinevox::speech
