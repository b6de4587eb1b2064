#include "server/speech/reference.h"

#include <algorithm>
#include <climits>

#include "jobs/ids.h"
#include "request/checks.h"
#include "server/base64.h"
#include "server/http/syntax.h"

namespace kinevox::speech {
namespace {

namespace fs = std::filesystem;

constexpr const char* kOtherWays =
    "Send the recording as a file in a multipart form, as a data URL, or as the id of an upload to /v1/files.";

std::string content_of(std::string_view data_url) {
  if (std::optional<std::string> content = from_data_url(data_url)) return *std::move(content);
  throw refusal("ref_audio", "The data URL does not hold base64.", "Write it as data:audio/wav;base64,UklGR...");
}

bool lies_in(const fs::path& folder, const fs::path& file) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

// A path is followed only if it is written inside the folder, so no answer tells what exists elsewhere.
std::optional<fs::path> find_in(const fs::path& folder, const std::string& name) {
  if (name.size() >= PATH_MAX) return std::nullopt;
  std::error_code absent;
  const fs::path root = fs::canonical(folder, absent);
  const fs::path written = root / name;
  const fs::path as_given = (folder / "").lexically_normal().parent_path();
  if (absent || std::ranges::count(fs::path(name), fs::path("..")) > 0) return std::nullopt;
  if (!lies_in(root, written) && !lies_in(as_given, written)) return std::nullopt;
  fs::path file = fs::canonical(written, absent);
  if (absent || !lies_in(root, file) || !fs::is_regular_file(file, absent)) return std::nullopt;
  return file;
}

fs::path find_file(const std::optional<fs::path>& folder, const std::string& name) {
  if (name.find("://") != std::string::npos) throw refusal("ref_audio", "A server fetches no URL.", kOtherWays);
  if (!folder) {
    throw refusal("ref_audio", "This server reads no path, since it was started without --reference-folder.",
                  kOtherWays);
  }
  if (std::optional<fs::path> file = find_in(*folder, name)) return *std::move(file);
  throw refusal("ref_audio", fmt::format("The server's reference folder has no file '{}'.", http::excerpt(name)),
                "Name a file that is inside it, with no '..' and no link that leads out.");
}

}  // namespace

Reference::Reference(const Services& services, const std::string& source) {
  if (source.starts_with("data:")) {
    content_.emplace(services.uploads.spool_folder()).append(content_of(source));
    path_ = content_->path();
  } else if (is_id("file_", source) || is_id("job_", source)) {
    try {
      path_ = upload_.emplace(services).add(source);
    } catch (const Error& error) {
      throw blame("ref_audio", error);
    }
  } else {
    path_ = find_file(services.settings.speech.reference_folder, source);
  }
}

}  // namespace kinevox::speech
