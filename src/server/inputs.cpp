#include "server/inputs.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include "jobs/job_table.h"
#include "request/checks.h"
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

std::string keep_embeddings(Uploads& uploads, const SpoolName& content, const std::string& job_id) {
  return uploads.adopt(content.path(), {.name = job_id + ".safetensors", .purpose = "user_data"}).id;
}

Inputs::~Inputs() { services_.uploads.release(ids_); }

fs::path Inputs::add(const std::string& id) {
  const std::string upload = id.starts_with(kJobPrefix) ? link(id) : id;
  if (std::ranges::count(ids_, upload) == 0) {
    services_.uploads.hold({upload});
    ids_.push_back(upload);
  }
  return services_.uploads.path(upload);
}

fs::path Inputs::add(const http::SpooledFile& content) {
  return add(keep_upload(services_.uploads, content, {.temporary = true}).id);
}

void Inputs::add_copy(const std::string& id, const SpoolName& content) {
  services_.uploads.hold_copy(id, content.path());
  ids_.push_back(id);
}

std::string Inputs::link(const std::string& job_id) {
  if (const auto known = links_.find(job_id); known != links_.end()) return known->second;
  const Job job = services_.queue.get(job_id);
  if (job.extension.empty()) {
    throw refusal("", fmt::format("{} is a {} job, which makes no file.", job.id, job.kind), "Name another.");
  }
  if (job.status != JobStatus::succeeded) {
    throw refusal("", fmt::format("{} has no file, since its status is {}.", job.id, to_string(job.status)),
                  has_ended(job.status) ? "Name a job that has succeeded." : "Wait until it has succeeded.");
  }
  return links_.emplace(job_id, services_.uploads.link(job.file).id).first->second;
}

std::string Inputs::id_of(const fs::path& path) const {
  for (const auto& [job, upload] : links_) {
    if (services_.uploads.path(upload) == path) return job;
  }
  for (const std::string& id : ids_) {
    if (services_.uploads.path(id) == path) return id;
  }
  throw std::logic_error("a job's input is not an upload");
}

std::string without_paths(std::string message, const Services& services, const std::vector<std::string>& ids,
                          const Links& links) {
  const auto replace = [&](const std::string& path, std::string_view name) {
    for (std::size_t at = 0; (at = message.find(path, at)) != std::string::npos; at += name.size()) {
      message.replace(at, path.size(), name);
    }
  };
  for (const std::string& id : ids) {
    const fs::path path = services.uploads.path(id);
    std::error_code not_a_reference;
    const fs::path named = fs::read_symlink(path, not_a_reference);  // By the client itself.
    replace(path, not_a_reference ? id : named.string());
  }
  for (const auto& [job, upload] : links) replace(upload, job);
  if (const fs::path& cache = services.settings.hub.cache; cache.has_parent_path()) replace(cache, "$HF_HUB_CACHE");
  return message;
}

Error::Details without_paths(const Error& error, const Services& services, const std::vector<std::string>& ids,
                             const Links& links) {
  Error::Details details = error.details();
  details.cause = without_paths(std::move(details.cause), services, ids, links);
  details.remedy = without_paths(std::move(details.remedy), services, ids, links);
  return details;
}

}  // namespace kinevox
