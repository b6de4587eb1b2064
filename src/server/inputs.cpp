#include "server/inputs.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include "server/services.h"

namespace kinevox {

namespace fs = std::filesystem;

SpoolName::SpoolName(const Uploads& uploads) {
  static std::atomic<std::uint64_t> count = 0;
  path_ = uploads.spool_folder() / fmt::format("incoming-{}", ++count);
}

SpoolName::~SpoolName() { ::unlink(path_.c_str()); }

Upload keep_upload(Uploads& uploads, const http::SpooledFile& content, const UploadLabel& label) {
  const SpoolName name(uploads);
  // Not every file system can give a name to a file that has none.
  if (::linkat(AT_FDCWD, content.path().c_str(), AT_FDCWD, name.path().c_str(), AT_SYMLINK_FOLLOW) != 0) {
    fs::copy_file(content.path(), name.path());
  }
  return uploads.adopt(name.path(), label);
}

fs::path Inputs::add(const std::string& id) {
  if (std::ranges::count(ids_, id) == 0) {
    uploads_.hold({id});
    ids_.push_back(id);
  }
  return uploads_.path(id);
}

fs::path Inputs::add(const http::SpooledFile& content) {
  return add(keep_upload(uploads_, content, {.temporary = true}).id);
}

std::string Inputs::id_of(const fs::path& path) const {
  for (const std::string& id : ids_) {
    if (uploads_.path(id) == path) return id;
  }
  throw std::logic_error("a job's input is not an upload");
}

std::string without_paths(std::string message, const Services& services, const std::vector<std::string>& ids) {
  const auto replace = [&](const std::string& path, std::string_view name) {
    for (std::size_t at = 0; (at = message.find(path, at)) != std::string::npos; at += name.size()) {
      message.replace(at, path.size(), name);
    }
  };
  for (const std::string& id : ids) replace(services.uploads.path(id), id);
  if (const fs::path& cache = services.settings.hub.cache; cache.has_parent_path()) replace(cache, "$HF_HUB_CACHE");
  return message;
}

Error::Details without_paths(const Error& error, const Services& services, const std::vector<std::string>& ids) {
  Error::Details details = error.details();
  details.cause = without_paths(std::move(details.cause), services, ids);
  details.remedy = without_paths(std::move(details.remedy), services, ids);
  return details;
}

}  // namespace kinevox
