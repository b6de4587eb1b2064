// The recording that a request clones, from wherever a client may put it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "server/inputs.h"
#include "server/services.h"

namespace kinevox::speech {

// Its file stays while this lives.
class Reference {
 public:
  explicit Reference(http::SpooledFile content) : content_(std::move(content)), path_(content_->path()) {}

  // A data URL, an upload's id, or a path in the reference folder. Anything else is refused as `ref_audio`.
  Reference(const Services& services, const std::string& source);

  const std::filesystem::path& path() const { return path_; }

 private:
  std::optional<http::SpooledFile> content_;
  std::optional<Inputs> upload_;
  std::filesystem::path path_;
};

}  // namespace kinevox::speech
