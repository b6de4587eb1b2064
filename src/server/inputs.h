// From what a client sends to the files that a request reads. A client never names a path.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/error.h"
#include "jobs/uploads.h"
#include "request/fields.h"
#include "server/http/form.h"

namespace kinevox {

struct Services;

inline constexpr std::int64_t kMaxUploadBytes = std::int64_t{1} << 30;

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

// The uploads that one request reads. They stay while this object lives, and then as long as its job needs them.
class Inputs {
 public:
  explicit Inputs(Uploads& uploads) : uploads_(uploads) {}
  Inputs(const Inputs&) = delete;
  Inputs& operator=(const Inputs&) = delete;
  ~Inputs() { uploads_.release(ids_); }

  // Throws `not_found` unless `id` is an upload's.
  std::filesystem::path add(const std::string& id);

  // A file that came with the request, and goes with it.
  std::filesystem::path add(const http::SpooledFile& content);

  // For read_speech_request() and read_video_request().
  PathOfUpload finder() {
    return [this](const std::string& id) { return add(id); };
  }

  // Of a path that add() gave.
  std::string id_of(const std::filesystem::path& path) const;

  const std::vector<std::string>& ids() const { return ids_; }

 private:
  Uploads& uploads_;
  std::vector<std::string> ids_;
};

// A message for a client, with ids for the paths of these uploads, and a variable's name for that of the model cache.
std::string without_paths(std::string message, const Services& services, const std::vector<std::string>& ids);
Error::Details without_paths(const Error& error, const Services& services, const std::vector<std::string>& ids);

}  // namespace kinevox
