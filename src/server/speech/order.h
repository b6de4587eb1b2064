// From a client's fields to a request that has its model, with the server's defaults filled in.
#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/services.h"
#include "server/speech/given.h"
#include "server/speech/reference.h"

namespace kinevox::speech {

// What differs between the routes.
struct Defaults {
  const char* text_field = nullptr;  // Null if the text is yet to come.
  AudioFormat format = AudioFormat::pcm;
  int pcm_rate = 24'000;  // Bare samples cannot say their rate, so it must not depend on the model.
  bool of_job = false;    // Then there is no such rate, and no voice, steps or names of the speech routes.
};

class Order {
 public:
  // Refuses all that takes no worker to refuse, and any field that the caller has not read.
  Order(const Services& services, Given given, const Defaults& defaults);

  const SpeechRequest& request() const { return request_; }
  const std::string& model() const { return model_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  std::int64_t characters() const;  // Of the text.

  // For a request that has no voice.
  void clone(http::SpooledFile recording) { request_.ref_audio = reference_.emplace(std::move(recording)).path(); }

  // These put a failure or a warning in the client's own terms: its names for the fields, and no path of ours.
  [[noreturn]] void rethrow(const std::exception& failure) const;
  std::string reword(std::string message) const;

 private:
  void read(Given& given, const Defaults& defaults);
  template <class T>
  std::optional<T> read_synonym(Fields& fields, const char* name, const char* own_name, bool own_is_given);
  void read_names();
  void choose(const Settings& settings, const std::optional<std::string>& instructions, std::optional<double> temp);
  bool takes_default_voice(const std::string& voice) const;

  const Services& services_;
  SpeechRequest request_;
  std::string model_;
  std::optional<Reference> reference_;
  std::vector<std::string> warnings_;
  std::map<std::string, std::string> client_names_{{"format", "response_format"}};  // By the request's.
};

}  // namespace kinevox::speech
