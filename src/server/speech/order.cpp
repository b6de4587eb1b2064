#include "server/speech/order.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "jobs/voices/store.h"
#include "request/checks.h"
#include "request/speech_fields.h"
#include "server/http/failure.h"
#include "server/http/syntax.h"
#include "server/inputs.h"
#include "server/speech/names.h"

namespace kinevox::speech {
namespace {

using Variant = ModelKind::Variant;

constexpr const char* kAnyText = "Hello.";  // For choosing a model where there is no text.

bool follows_instructions(ModelKind kind) {
  return kind.variant == Variant::voice_design || (kind.variant == Variant::custom_voice && !kind.small);
}

}  // namespace

Order::Order(const Services& services, Given given, const Defaults& defaults) : services_(services) {
  if (defaults.text_field != nullptr) client_names_["text"] = defaults.text_field;
  try {
    read(given, defaults);
  } catch (const Error& error) {
    rethrow(error);
  }
}

void Order::read(Given& given, const Defaults& defaults) {
  Fields& fields = given.fields;
  fields.refuse("speakers", "'speakers' is for VibeVoice's long-form models, which Kinevox does not run.",
                "Send a request for each speaker's turn.");
  request_ = read_speech_request(fields, /*path_of=*/nullptr);
  request_.text = defaults.text_field != nullptr ? fields.get<std::string>(defaults.text_field).value_or("") : kAnyText;
  request_.format = fields.word("response_format", parse_audio_format).value_or(defaults.format);
  if (!defaults.of_job && request_.format == AudioFormat::pcm && !request_.sample_rate) {
    request_.sample_rate = defaults.pcm_rate;
  }
  request_ = services_.settings.preference.applied_to(std::move(request_));
  if (const auto cfg = read_synonym<double>(fields, "cfg", "cfg_scale", request_.cfg_scale.has_value())) {
    request_.cfg_scale = cfg;
  }
  const auto instructions =
      read_synonym<std::string>(fields, "instructions", "instruct", request_.instruct.has_value());
  const auto temp = read_synonym<double>(fields, "temp", "temperature", request_.sampling.temperature.has_value());
  fields.finish();

  if (given.recording) reference_.emplace(*std::move(given.recording));
  if (given.ref_audio) reference_.emplace(services_, *given.ref_audio);
  if (!defaults.of_job) read_names();
  if (reference_) request_.ref_audio = reference_->path();
  choose(defaults.of_job ? Settings() : services_.settings.speech, instructions, temp);
  if (defaults.text_field == nullptr) request_.text.clear();
}

template <class T>
std::optional<T> Order::read_synonym(Fields& fields, const char* name, const char* own_name, bool own_is_given) {
  std::optional<T> value = fields.get<T>(name);
  if (!value) return value;
  if (own_is_given) throw refusal(name, fmt::format("'{}' and '{}' are one option.", name, own_name), "Give one.");
  client_names_[own_name] = name;
  return value;
}

// A name that the server has given to a model of its own wins over every other meaning.
void Order::read_names() {
  const auto is_served = [&](std::optional<std::string>& name) {
    name = std::string(http::trim(name.value()));
    return services_.runtime.models().find_served(*name) != nullptr;
  };
  if (request_.model && !is_served(request_.model) && means_default_model(*request_.model)) request_.model.reset();
  if (!request_.voice || is_served(request_.voice)) return;
  if (means_default_voice(*request_.voice)) {
    request_.voice.reset();
  } else if (!reference_ && services_.settings.speech.reference_folder &&
             request_.voice->find_first_of("/.") != std::string::npos && !find_saved_voice(*request_.voice)) {
    client_names_["ref_audio"] = "voice";  // groxaxo's clients name a recording there too.
    reference_.emplace(services_, *std::exchange(request_.voice, std::nullopt));
  }
}

// Clients send `instructions` and `temp` to any server, and count on its speaking. So neither moves a request to
// another model unless the client has chosen a model or a voice of ours.
void Order::choose(const Settings& settings, const std::optional<std::string>& instructions,
                   std::optional<double> temp) {
  const bool left_to_us = !request_.model && !request_.voice && !request_.ref_audio;
  if (instructions && !left_to_us) request_.instruct = instructions;
  if (settings.voice && takes_default_voice(*settings.voice)) request_.voice = settings.voice;
  model_ = services_.speech.choose(request_);
  if (!request_.voice) request_.model = model_;
  if (!instructions && !temp && !settings.steps) return;

  const ModelKind kind = services_.runtime.models().describe_speech(model_).kind;
  if (instructions && left_to_us && follows_instructions(kind)) request_.instruct = instructions;
  if (instructions && !request_.instruct) {
    warnings_.push_back(fmt::format("'instructions' had no effect, since {} does not follow any.", model_));
  }
  if (kind.variant == Variant::vibevoice) {
    if (temp) warnings_.push_back(fmt::format("'temp' had no effect, since {} has no temperature.", model_));
    if (!request_.steps) request_.steps = settings.steps;
  } else if (temp) {
    request_.sampling.temperature = temp;
  }
  validate(request_);
}

// A model that is named keeps its own default voice, unless the server's is one of that model's. With none named, the
// server's voice gives way to an option that it lacks, but a voice that is gone is an error.
bool Order::takes_default_voice(const std::string& voice) const {
  if (request_.voice || request_.ref_audio) return false;
  SpeechRequest voiced = request_;
  voiced.model.reset();
  voiced.voice = voice;
  try {
    const std::string model = services_.speech.choose(voiced);
    return !request_.model || model == services_.speech.choose({.text = kAnyText, .model = request_.model});
  } catch (const Error& error) {
    return !request_.model && (error.code() != ErrorCode::invalid_request || error.details().field == "voice");
  }
}

std::int64_t Order::characters() const {
  return std::ranges::count_if(request_.text, [](char byte) { return !continues_character(byte); });
}

void Order::rethrow(const std::exception& failure) const {
  const http::StatusError error = http::as_status_error(failure);
  Error::Details details = without_paths(error, services_, {});
  details.cause = reword(std::move(details.cause));
  if (const auto found = client_names_.find(details.field); found != client_names_.end()) details.field = found->second;
  // As for a job: a voice that cannot be fetched is one that this server does not have.
  throw http::StatusError(error.code() == ErrorCode::download_failed ? 422 : error.status(), error.name(), details);
}

std::string Order::reword(std::string message) const {
  if (!reference_) return message;
  const std::string path = reference_->path().string();
  for (std::size_t at = 0; (at = message.find(path, at)) != std::string::npos;) {
    message.replace(at, path.size(), "'ref_audio'");
  }
  return message;
}

}  // namespace kinevox::speech
