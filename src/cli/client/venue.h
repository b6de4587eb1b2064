// Where a verb that makes something runs. This home's server is only a way to keep models warm, so whatever it cannot
// or will not do, the command does by itself, with the result or the error that it would have had anyway. A server that
// the user has named does the job or fails it.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "cli/client/remote_job.h"
#include "cli/venue_options.h"
#include "jobs/runtime.h"
#include "request/book_request.h"

namespace kinevox {

class Venue {
 public:
  explicit Venue(const VenueOptions& options);

  // Calls `submit`, which throws if the server is not to do the job. False if the command must do it by itself.
  bool offer(const std::function<void(const ServerClient&)>& submit) const;

  // Whether only the server can say what this model is, or which one is meant by none.
  bool is_for_server(const std::optional<std::string>& model) const;

  // What the server calls a model that the command has found by itself. Throws if it has no such thing.
  std::string name_on_server(const std::string& model, bool on_disk) const;

  // For running by itself: the folder behind a name of the server's, and a runtime under the server's lease.
  std::optional<std::string> name_here(const std::optional<std::string>& model) const;
  SpeechRequest with_names_here(SpeechRequest request) const;
  BookRequest with_names_here(BookRequest request) const;
  Runtime runtime() const;

 private:
  const std::filesystem::path* folder_of(const std::optional<std::string>& model) const;
  void check_settings() const;

  std::optional<std::filesystem::path> lease_file_;  // The user's own.
  std::optional<ServerClient> server_;
};

}  // namespace kinevox
