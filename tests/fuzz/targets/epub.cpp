// An EPUB's members, as names and contents by turns. They are zipped here, or every change would fail a checksum.
#include <zip.h>

#include "fuzz/harness.h"
#include "text/documents/epub.h"

namespace kinevox {

void fuzz(std::string_view input) {
  const std::filesystem::path file = scratch_file("book.epub", "");
  zip_t* archive = zip_open(file.c_str(), ZIP_TRUNCATE, nullptr);
  require(archive != nullptr);
  while (!input.empty()) {
    const std::string name(take_part(input));
    const std::string_view content = take_part(input);
    zip_source_t* source = zip_source_buffer(archive, content.data(), content.size(), /*freep=*/0);
    const zip_int64_t index = zip_file_add(archive, name.c_str(), source, 0);
    if (index < 0) {
      zip_source_free(source);
    } else {
      zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
    }
  }
  require(zip_close(archive) == 0);
  read_epub(file, [] {});
}

}  // namespace kinevox
