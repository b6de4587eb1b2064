// What a request uploads. Files go to disk as they arrive.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/held_file.h"
#include "server/http/fields.h"

namespace kinevox::http {

// A file that is gone with this object.
class SpooledFile {
 public:
  explicit SpooledFile(const std::filesystem::path& folder) : file_(HeldFile::in_folder(folder, "an upload")) {}

  void append(std::string_view bytes);

  std::int64_t size() const { return size_; }

  // Opens the file from its start while this object lives, here or in a worker. Copy it to keep it.
  std::filesystem::path path() const { return file_.path(); }

 private:
  HeldFile file_;
  std::int64_t size_ = 0;
};

struct FormFile {
  std::string name;          // The field's.
  std::string filename;      // As the client gave it: a label, never a path.
  std::string content_type;  // Likewise unchecked, and perhaps empty.
  SpooledFile content;
};

// Every string is valid UTF-8. A name may come more than once.
struct Form {
  Fields fields;
  std::vector<FormFile> files;  // The parts that have a file name.
};

}  // namespace kinevox::http
