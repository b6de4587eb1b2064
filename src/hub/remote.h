// One commit of a repository. On the hub it is learnt through the files' own addresses alone, which every mirror
// serves.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "hub/http.h"
#include "hub/layout.h"

namespace kinevox {

struct RemoteFile {
  std::string repository;
  std::string commit;
  std::string path;
  std::string etag;
  std::int64_t size = 0;
  std::string url;
};

class RemoteRepository : public FileSet {
 public:
  // At the commit `preferred` if the hub has `file` there, else at the newest. Nothing if neither has it.
  static std::optional<RemoteRepository> open(HttpClient& http, const std::string& repository,
                                              const std::string& preferred, const std::string& file);

  // A commit of which `files` are all that matter. There is at least one.
  RemoteRepository(HttpClient& http, const std::vector<RemoteFile>& files);

  const std::string& commit() const { return commit_; }
  bool is_newest() const { return newest_; }

  bool has(const std::string& file) override { return look_up(file).has_value(); }

  // Fetches into memory, so that a model can be refused before anything is written.
  Config config(const std::string& file) override;

  // A file that is not there is a bad_model error.
  RemoteFile describe(const std::string& file);

 private:
  RemoteRepository(HttpClient& http, const RemoteFile& first, bool newest)
      : http_(&http),
        repository_(first.repository),
        commit_(first.commit),
        newest_(newest),
        files_{{first.path, first}} {}

  const std::optional<RemoteFile>& look_up(const std::string& file);

  HttpClient* http_;
  std::string repository_;
  std::string commit_;
  bool newest_;
  bool listed_ = false;
  std::map<std::string, std::optional<RemoteFile>> files_;
  std::map<std::string, Config> configs_;
};

// Completes `destination` with the file's bytes, unchecked.
void receive(HttpClient& http, const RemoteFile& file, Destination destination);

// The error for bytes that do not match the file's etag.
Error wrong_hash(const RemoteFile& file);

}  // namespace kinevox
