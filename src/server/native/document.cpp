#include "server/native/document.h"

#include <fmt/core.h>

#include "request/checks.h"
#include "text/encoding.h"

namespace kinevox::native {

void open_document(BookRequest& request, const Uploads& uploads, const Inputs& inputs) {
  if (!request.document || !request.speech.text.empty()) return;  // Having both is validate()'s to refuse.
  const std::string id = inputs.id_of(*request.document);
  const MappedFile file(*request.document);
  const std::string_view bytes(reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size());
  if (const std::optional<Upload> upload = uploads.find(id); upload && !request.text_format) {
    request.text_format = bytes.starts_with("PK\3\4") ? BookFormat::epub : book_format_of(upload->label.name);
    if (request.text_format == BookFormat::markdown && !request.cast.empty()) request.text_format.reset();
  }
  if (request.text_format == BookFormat::epub) return;
  if (bytes.size() > 2 * kMaxTextBytes + 2) {  // UTF-16 takes up to twice the room.
    throw refusal("document", fmt::format("{} holds more than {} MiB of text.", id, kMaxTextBytes >> 20),
                  "Split it into parts.");
  }
  request.speech.text = decode_text(bytes, id, "document");
  request.document.reset();
  request.lines = request.lines.value_or(true);
}

}  // namespace kinevox::native
