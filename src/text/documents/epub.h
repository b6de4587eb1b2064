// EPUB 2 and 3: the pages in the order of the spine, with the chapters of the table of contents.
#pragma once

#include <filesystem>
#include <functional>

#include "text/documents/document.h"

namespace kinevox {

// A book that is locked or damaged is an invalid_request, and one that unpacks to too much is too_large. `advanced` is
// called after each page, and may throw.
Document read_epub(const std::filesystem::path& file, const std::function<void()>& advanced);

}  // namespace kinevox
