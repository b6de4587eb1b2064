// The files of captions that `say` writes beside its audio.
#pragma once

#include <filesystem>
#include <functional>
#include <list>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/output_file.h"
#include "request/book_request.h"
#include "request/captions.h"

namespace kinevox {

struct CaptionOptions {
  std::vector<std::string> files;
  std::optional<CaptionUnit> unit;
};

// Only lines have times, so a request with captions is made by them.
void ask_for_captions(const CaptionOptions& options, BookRequest& request);

class SayCaptions {
 public:
  using Source = std::function<void(CaptionFormat, CaptionUnit, int descriptor, const std::string& name)>;

  // Refuses a place that cannot be written, or that is one of the command's `others`.
  SayCaptions(const CaptionOptions& options, std::vector<std::filesystem::path> others);

  // Calls `source` for each file.
  void write(const Source& source) const;

  // Makes the files appear, and names them in the report.
  void commit(nlohmann::ordered_json& report);

 private:
  struct File {
    explicit File(const std::string& path) : name(path), format(caption_format_of(path)), output(path) {}

    std::string name;
    CaptionFormat format;
    OutputFile output;
  };

  CaptionUnit unit_;
  std::list<File> files_;
};

}  // namespace kinevox
