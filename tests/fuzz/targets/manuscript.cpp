// A text file in any encoding, read as plain text, as Markdown and as a script, and cut into sentences.
#include "text/documents/manuscript.h"
#include "fuzz/harness.h"
#include "text/encoding.h"
#include "text/sentences.h"

namespace kinevox {

void fuzz(std::string_view input) {
  const std::string text = decode_text(input, "book.txt", "text");
  for (const BookFormat format : {BookFormat::text, BookFormat::markdown, BookFormat::script}) {
    accepts([&] { read_manuscript(text, format); });
  }
  join_passages(split_sentences(text, 40), 40);
}

}  // namespace kinevox
