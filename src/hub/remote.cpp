#include "hub/remote.h"

#include <fmt/core.h>

#include "hub/hash.h"
#include "hub/refusal.h"
#include "hub/wording.h"

namespace kinevox {
namespace {

constexpr std::int64_t kLargestConfig = std::int64_t{32} << 20;
constexpr std::int64_t kLargestFile = std::int64_t{1} << 50;  // So that sums cannot overflow.

std::string address(const HttpClient& http, std::string_view repository, std::string_view revision,
                    std::string_view file) {
  return http.on_hub(fmt::format("{}/resolve/{}/{}", repository, revision, file));
}

RemoteFile parse_metadata(const HttpResponse& response, const std::string& repository, const std::string& file) {
  std::string etag = response.header("x-linked-etag");
  if (etag.empty()) etag = response.header("etag");
  if (etag.starts_with("W/")) etag.erase(0, 2);
  std::erase(etag, '"');
  auto size = leading_number(response.header("x-linked-size"));
  if (!size && response.succeeded()) size = leading_number(response.header("content-length"));
  const std::string commit = response.header("x-repo-commit");
  if (is_commit(commit) && is_etag(etag) && size && *size <= kLargestFile) {
    return {.repository = repository, .commit = commit, .path = file, .etag = etag, .size = *size};
  }
  throw Error(
      {.code = ErrorCode::download_failed,
       .cause = fmt::format("{} did not give a valid commit, hash and size for {} of {}.", response.origin, file,
                            repository),
       .remedy = "Check that HF_ENDPOINT is a Hugging Face hub, and that no proxy or sign-in page answers for it."});
}

std::optional<RemoteFile> ask(HttpClient& http, const std::string& repository, const std::string& revision,
                              const std::string& file) {
  const std::string url = address(http, repository, revision, file);
  HttpResponse response = http.head(url);
  if (response.succeeded() || response.redirects()) {
    RemoteFile found = parse_metadata(response, repository, file);
    found.url = address(http, repository, found.commit, file);
    return found;
  }
  const std::string code = response.header("x-error-code");
  if (code == "EntryNotFound" || code == "RevisionNotFound" || (code.empty() && response.status == 404)) {
    return std::nullopt;
  }
  // A mirror gives its reason in the body, which the answer to HEAD lacks.
  if (code.empty() && response.status == 403) response.text = http.peek(url).text;
  throw explain_refusal(response, repository, file, http.settings());
}

}  // namespace

std::optional<RemoteRepository> RemoteRepository::open(HttpClient& http, const std::string& repository,
                                                       const std::string& preferred, const std::string& file) {
  // The branch comes first because the cache must say when the two are the same: other clients look models up by it.
  const std::optional<RemoteFile> newest = ask(http, repository, "main", file);
  if (!preferred.empty() && (!newest || newest->commit != preferred)) {
    if (const auto found = ask(http, repository, preferred, file)) {
      return RemoteRepository(http, *found, newest && newest->commit == found->commit);
    }
  }
  if (!newest) return std::nullopt;
  return RemoteRepository(http, *newest, true);
}

RemoteRepository::RemoteRepository(HttpClient& http, const std::vector<RemoteFile>& files)
    : RemoteRepository(http, files.front(), /*newest=*/false) {
  listed_ = true;
  for (const RemoteFile& file : files) files_.emplace(file.path, file);
}

const std::optional<RemoteFile>& RemoteRepository::look_up(const std::string& file) {
  if (const auto known = files_.find(file); known != files_.end()) return known->second;
  std::optional<RemoteFile> found = listed_ ? std::nullopt : ask(*http_, repository_, commit_, file);
  if (found) {
    found->commit = commit_;
    found->url = address(*http_, repository_, commit_, file);
  }
  return files_[file] = std::move(found);
}

RemoteFile RemoteRepository::describe(const std::string& file) {
  if (const auto& found = look_up(file)) return *found;
  throw Error({.code = ErrorCode::bad_model,
               .field = "model",
               .cause = fmt::format("{} lacks {}, which the model needs; choose a model that `kinevox list` shows.",
                                    repository_, file)});
}

Config RemoteRepository::config(const std::string& file) {
  if (const auto known = configs_.find(file); known != configs_.end()) return known->second;
  const RemoteFile remote = describe(file);
  const std::string name = fmt::format("{} of {}", file, repository_);
  if (remote.size > kLargestConfig) {
    throw bad_model_file(name, fmt::format("is far too large ({})", format_bytes(remote.size)));
  }
  std::string text;
  receive(*http_, remote, {.append = [&](std::string_view bytes) { text += bytes; }, .clear = [&] { text.clear(); }});
  if (!content_matches(text, remote.etag)) throw wrong_hash(remote);
  return configs_.emplace(file, Config::parse(text, name)).first->second;
}

void receive(HttpClient& http, const RemoteFile& file, Destination destination) {
  const HttpResponse response = http.download(file.url, file.size, std::move(destination));
  if (!response.succeeded()) throw explain_refusal(response, file.repository, file.path, http.settings());
}

Error wrong_hash(const RemoteFile& file) {
  return Error({.code = ErrorCode::download_failed,
                .cause = fmt::format("{} of {} arrived damaged (its hash is not the published one) and was "
                                     "discarded.",
                                     file.path, file.repository),
                .remedy = "Try again, and if this repeats, check any proxy or mirror on the way."});
}

}  // namespace kinevox
