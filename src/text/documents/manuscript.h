// Plain text, Markdown and scripts. Within paragraphs they are read as `to_spoken` reads them.
#pragma once

#include <string_view>

#include "text/documents/document.h"

namespace kinevox {

// A text that names voices is a script, whatever `format` says. With `as_written`, the markup of paragraphs stays.
// A mark that cannot be honoured is an invalid_request that gives its line.
Document read_manuscript(std::string_view text, BookFormat format, bool as_written = false);

}  // namespace kinevox
