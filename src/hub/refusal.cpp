#include "hub/refusal.h"

#include <fmt/core.h>

#include <string>
#include <utility>

#include "hub/github.h"
#include "hub/http.h"
#include "hub/wording.h"

namespace kinevox {
namespace {

Error refusal(ErrorCode code, std::string cause, std::string remedy) {
  return Error({.code = code, .field = "model", .cause = std::move(cause), .remedy = std::move(remedy)});
}

// ": REASON", in the server's own words. A web page is left out.
std::string quoted_reason(const HttpResponse& response) {
  std::string reason = response.header("x-error-message");
  if (reason.empty()) reason = printable(response.text);
  return reason.empty() || reason.starts_with('<') ? "" : fmt::format(": \"{}\"", reason);
}

Error github_refusal(const HttpResponse& response, std::string_view repository, std::string_view file,
                     const HubSettings& settings) {
  const bool has_token = !settings.github_token.empty();
  if (response.status == 429 || response.header("x-ratelimit-remaining") == "0") {
    return refusal(ErrorCode::download_failed, fmt::format("{} has had too many requests from here.", response.origin),
                   fmt::format("Try again within the hour{}.",
                               has_token ? "" : ", or set KINEVOX_GITHUB_TOKEN for a higher limit"));
  }
  if (response.status == 401 && has_token) {
    return refusal(ErrorCode::download_failed,
                   fmt::format("{} does not accept the token in KINEVOX_GITHUB_TOKEN.", response.origin),
                   "Replace it with a valid one, or unset it: none is needed.");
  }
  return refusal(ErrorCode::download_failed,
                 fmt::format("{} answered HTTP {} for {} of {}.", response.origin, response.status, file, repository),
                 "Try again later, or get the files elsewhere and put them in a model folder's voices/.");
}

}  // namespace

Error explain_refusal(const HttpResponse& response, std::string_view repository, std::string_view file,
                      const HubSettings& settings) {
  if (is_on_github(repository)) return github_refusal(response, repository, file, settings);
  const std::string& server = response.origin;
  const std::string code = response.header("x-error-code");
  const std::string message = response.header("x-error-message");
  const HubToken token = settings.token();
  const bool has_token = !token.value.empty();

  if (code == "GatedRepo") {
    const std::string page = fmt::format("{}/{}", server, repository);
    return refusal(
        ErrorCode::download_failed,
        has_token ? fmt::format("{} is gated, and the token in {} has not been given access.", repository, token.source)
                  : fmt::format("{} is gated.", repository),
        has_token ? fmt::format("Accept its terms at {} with that token's account.", page)
                  : fmt::format("Accept its terms at {}, then set HF_TOKEN to a token of that account, or save one in "
                                "the studio's settings.",
                                page));
  }
  if (message == "Access to this resource is disabled.") {
    return refusal(ErrorCode::download_failed, fmt::format("{} has been disabled on {}.", repository, server),
                   "Choose another model.");
  }
  if (response.status == 401 && has_token && message.starts_with("Invalid credentials")) {
    return refusal(ErrorCode::download_failed, fmt::format("{} does not accept the token in {}.", server, token.source),
                   "Replace it with a valid one, or remove it: public models need none.");
  }
  if (code == "RepoNotFound" || response.status == 401) {
    return refusal(ErrorCode::model_not_found,
                   fmt::format("There is no folder called {}, and {} has no such repository, or it is private.",
                               repository, server),
                   has_token ? fmt::format("Check the name, and that the token in {} may read it.", token.source)
                             : "Check the name, or set HF_TOKEN if it is private.");
  }
  if (response.status == 429) {
    const std::int64_t wait = requested_wait(response);
    return refusal(ErrorCode::download_failed, fmt::format("{} has had too many requests from here.", server),
                   fmt::format("Try again {}{}.", wait > 0 ? fmt::format("in {} s", wait) : "later",
                               has_token ? "" : ", or set HF_TOKEN for a higher limit"));
  }
  if (response.status == 403 && !message.empty()) {
    const std::string request = response.header("x-request-id");
    return refusal(ErrorCode::download_failed,
                   fmt::format("{} refuses access to {}{}{}.", server, repository, quoted_reason(response),
                               request.empty() ? "" : fmt::format(" (request {})", request)),
                   "Set HF_TOKEN to a token that may read it.");
  }
  if (response.status == 403) {  // The hub always says why in a header, so this is a mirror or a proxy.
    return refusal(ErrorCode::download_failed,
                   fmt::format("{} does not serve {}{}.", server, repository, quoted_reason(response)),
                   "Get the model elsewhere and give its path, or set HF_ENDPOINT to a hub that has it.");
  }
  return refusal(ErrorCode::download_failed,
                 fmt::format("{} answered HTTP {} for {} of {}{}.", server, response.status, file, repository,
                             quoted_reason(response)),
                 "Try again later.");
}

}  // namespace kinevox
