// From what a client sends to the files that a request reads. A client never names a path.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "jobs/uploads.h"
#include "request/fields.h"
#include "server/http/form.h"

namespace kinevox {

struct Services;

// Forty minutes of 4K footage at 400 MB a minute. A LoRA of high rank has several GB.
inline constexpr std::int64_t kMaxUploadBytes = std::int64_t{16} << 30;

// From a job's id to that of the temporary upload which shares its file, and so outlives its deletion.
using Links = std::map<std::string, std::string>;

// An unused path from which Uploads::adopt() can take a file. What is still there goes with this object.
class SpoolName {
 public:
  explicit SpoolName(const Uploads& uploads);
  SpoolName(const SpoolName&) = delete;
  SpoolName& operator=(const SpoolName&) = delete;
  ~SpoolName();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

Upload keep_upload(Uploads& uploads, const http::SpooledFile& content, const UploadLabel& label);

// Of a job that was to save them. Gives their upload's id.
std::string keep_embeddings(Uploads& uploads, const SpoolName& content, const std::string& job_id);

// The uploads that one request reads. They stay while this object lives, and then as long as its job needs them.
class Inputs {
 public:
  explicit Inputs(const Services& services, Links links = {}) : services_(services), links_(std::move(links)) {}
  Inputs(const Inputs&) = delete;
  Inputs& operator=(const Inputs&) = delete;
  ~Inputs();

  // `id` is an upload's, or that of a job which has made a file. Any other is `not_found` or an invalid_request.
  std::filesystem::path add(const std::string& id);

  // A file that came with the request, and goes with it.
  std::filesystem::path add(const http::SpooledFile& content);

  // A node's copy of the upload `id` of its server.
  void add_copy(const std::string& id, const SpoolName& content);

  // For read_speech_request() and read_video_request().
  PathOfUpload finder() {
    return [this](const std::string& id) { return add(id); };
  }

  // Of a path that add() gave: the id that it was given, if any.
  std::string id_of(const std::filesystem::path& path) const;

  const std::vector<std::string>& ids() const { return ids_; }  // Uploads' all.
  const Links& links() const { return links_; }

 private:
  std::string link(const std::string& job_id);

  const Services& services_;
  std::vector<std::string> ids_;
  Links links_;
};

// A message for a client, with its own ids for the paths of these uploads, and a variable's name for that of the model
// cache.
std::string without_paths(std::string message, const Services& services, const std::vector<std::string>& ids,
                          const Links& links = {});
Error::Details without_paths(const Error& error, const Services& services, const std::vector<std::string>& ids,
                             const Links& links = {});

}  // namespace kinevox
