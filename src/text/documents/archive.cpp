#include "text/documents/archive.h"

#include <fcntl.h>
#include <zip.h>

#include <array>

#include "base/files.h"
#include "request/checks.h"
#include "request/speech.h"

namespace kinevox {
namespace {

constexpr std::size_t kMostOfOneFile = std::size_t{16} << 20;
constexpr std::size_t kMostOfAll = std::size_t{128} << 20;

Error too_large(std::string cause) {
  return Error({.code = ErrorCode::too_large,
                .field = "document",
                .cause = std::move(cause),
                .remedy = "Split the book into smaller ones."});
}

// Books that were made on Windows may spell a name in two ways.
zip_int64_t locate(zip_t* archive, const std::string& name) {
  const zip_int64_t exact = zip_name_locate(archive, name.c_str(), 0);
  return exact >= 0 ? exact : zip_name_locate(archive, name.c_str(), ZIP_FL_NOCASE);
}

}  // namespace

Error damaged_epub(std::string_view problem) {
  return refusal("document", fmt::format("The EPUB is damaged: {}.", problem), "Download or export it again.");
}

Error locked_epub() {
  return refusal("document", "The EPUB is locked with DRM or a password, so its text cannot be read.",
                 "Use a copy that is not locked.");
}

Error too_much_text() { return too_large(fmt::format("The EPUB has over {} MiB of text.", kMaxTextBytes >> 20)); }

Archive::Archive(const std::filesystem::path& file) {
  const Descriptor opened = open_file(file, O_RDONLY | O_NONBLOCK);  // For its errors, which name the cause.
  int error = 0;
  zip_t* archive = zip_open(file.c_str(), ZIP_RDONLY, &error);
  if (archive == nullptr) {
    throw refusal("document", "The file is not an EPUB, or is cut short.", "Give a whole .epub file, or its text.");
  }
  zip_.reset(archive, zip_discard);
}

bool Archive::has(const std::string& name) const { return locate(zip_.get(), name) >= 0; }

std::string Archive::read(const std::string& name) {
  const zip_int64_t index = locate(zip_.get(), name);
  if (index < 0) throw damaged_epub(fmt::format("it lacks {}", name));
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(zip_.get(), index, 0), zip_fclose);
  if (!file && zip_error_code_zip(zip_get_error(zip_.get())) == ZIP_ER_NOPASSWD) throw locked_epub();
  std::string bytes;
  std::array<char, 1 << 16> buffer;
  while (true) {
    const zip_int64_t count = file ? zip_fread(file.get(), buffer.data(), buffer.size()) : -1;
    if (count < 0) throw damaged_epub(fmt::format("{} cannot be unpacked", name));
    if (count == 0) return bytes;
    bytes.append(buffer.data(), count);
    unpacked_ += count;
    if (bytes.size() > kMostOfOneFile) {
      throw too_large(fmt::format("{} in the EPUB unpacks to over {} MiB.", name, kMostOfOneFile >> 20));
    }
    if (unpacked_ > kMostOfAll) throw too_large(fmt::format("The EPUB's pages are over {} MiB.", kMostOfAll >> 20));
  }
}

}  // namespace kinevox
