#include "cli/client/venue.h"

#include "base/environment.h"
#include "cli/local_run.h"
#include "request/checks.h"

namespace kinevox {

namespace fs = std::filesystem;

Venue::Venue(const VenueOptions& options) : lease_file_(options.lease_file) {
  if (options.server && (options.local || lease_file_)) {
    throw refusal("server", fmt::format("{} is for work on this machine.", options.local ? "--local" : "--lease-file"),
                  "Leave out one of the two options.");
  }
  if (!options.local) server_ = ServerClient::find(options.server);
  if (server_ && server_->own() == nullptr) return;
  if (!lease_file_) lease_file_ = environment_variable("KINEVOX_LEASE_FILE");
}

bool Venue::offer(const std::function<void(const ServerClient&)>& submit) const {
  if (!server_) return false;
  try {
    check_settings();
    submit(*server_);
    return true;
  } catch (const Error& error) {
    if (server_->own() == nullptr) throw;
    if (error.code() != ErrorCode::invalid_request && error.code() != ErrorCode::model_not_found) {
      print_note(fmt::format("Running without the server, which did not take the job: {}", error.what()));
    }
    return false;
  }
}

bool Venue::is_for_server(const std::optional<std::string>& model) const {
  return (server_ && server_->own() == nullptr) || folder_of(model) != nullptr;
}

std::string Venue::name_on_server(const std::string& model, bool on_disk) const {
  if (std::optional<std::string> name = server_.value().served_name(model)) return *std::move(name);
  if (std::error_code absent; (on_disk || folder_of(model) != nullptr) && !fs::exists(model, absent)) return model;
  throw refusal("model", fmt::format("The server does not have {}.", model), "Add --local.");
}

std::optional<std::string> Venue::name_here(const std::optional<std::string>& model) const {
  const fs::path* folder = folder_of(model);
  return folder != nullptr ? folder->string() : model;
}

SpeechRequest Venue::with_names_here(SpeechRequest request) const {
  std::optional<std::string>& model = request.model ? request.model : request.voice;
  model = name_here(model);
  return request;
}

BookRequest Venue::with_names_here(BookRequest request) const {
  request.speech = with_names_here(std::move(request.speech));
  request.verify_model = name_here(request.verify_model);
  for (Role& role : request.cast) role.voice = name_here(role.voice).value();
  return request;
}

Runtime Venue::runtime() const { return local_runtime(lease_file_); }

// A path comes first, as it does without a server.
const fs::path* Venue::folder_of(const std::optional<std::string>& model) const {
  const RunningServer* own = server_ ? server_->own() : nullptr;
  if (std::error_code absent; own == nullptr || !model || fs::exists(*model, absent)) return nullptr;
  const auto found = own->models.find(*model);
  return found == own->models.end() ? nullptr : &found->second;
}

void Venue::check_settings() const {
  const RunningServer* own = server_.value().own();
  if (std::error_code absent;
      lease_file_ && (own == nullptr || !own->lease_file || !fs::equivalent(*lease_file_, *own->lease_file, absent))) {
    throw refusal("lease_file", "The server has a lease of its own.", "Leave the option out, or add --local.");
  }
  if (own == nullptr) return;
  for (const auto& [name, value] : deciding_variables()) {
    if (const auto its = own->variables.find(name); its == own->variables.end() || its->second != value) {
      throw refusal("", fmt::format("The server has another {}.", name), "Add --local.");
    }
  }
}

}  // namespace kinevox
