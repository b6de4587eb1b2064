#include "hub/github.h"

#include <fmt/core.h>

#include "hub/hash.h"
#include "hub/refusal.h"

namespace kinevox {
namespace {

constexpr std::string_view kGitHubPrefix = "github.com/";

// None if the listing is not sound.
std::vector<RemoteFile> parse_listing(const HttpResponse& response, const std::string& repository,
                                      const std::string& commit) try {
  std::vector<RemoteFile> files;
  for (const Config& entry : Config::parse(response.text, "")["entries"].items()) {
    if (entry["type"].as<std::string>() != "file") continue;
    const RemoteFile& file = files.emplace_back(RemoteFile{.repository = repository,
                                                           .commit = commit,
                                                           .path = entry["path"].as<std::string>(),
                                                           .etag = entry["sha"].as<std::string>(),
                                                           .size = entry["size"].as<int>(),
                                                           .url = entry["download_url"].as<std::string>()});
    if (!is_etag(file.etag) || file.size < 0 || !may_follow(response, file.url)) return {};
  }
  return files;
} catch (const Error&) {
  return {};
}

}  // namespace

bool is_on_github(std::string_view repository) {
  return repository.starts_with(kGitHubPrefix) && repository.find('/', kGitHubPrefix.size()) != std::string_view::npos;
}

std::vector<RemoteFile> list_on_github(HttpClient& http, const std::string& repository, const std::string& commit,
                                       const std::string& folder) {
  const std::string url =
      http.on_github(fmt::format("repos/{}/contents/{}", repository.substr(kGitHubPrefix.size()), folder));
  const HttpResponse response = http.get(url + "?ref=" + commit, "application/vnd.github.object+json");
  if (!response.succeeded()) throw explain_refusal(response, repository, folder, http.settings());
  std::vector<RemoteFile> files = parse_listing(response, repository, commit);
  if (!files.empty()) return files;
  throw Error(
      {.code = ErrorCode::download_failed,
       .cause = fmt::format("{} did not give a valid listing of {} in {}.", response.origin, folder, repository),
       .remedy = "Check KINEVOX_GITHUB_ENDPOINT, and that no proxy or sign-in page answers for it."});
}

}  // namespace kinevox
