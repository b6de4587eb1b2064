// A text, a script or an EPUB, cut into the lines that are said one by one.
#pragma once

#include <functional>

#include "request/book.h"

namespace kinevox {

// The language in which a reader's numbers are spelled out.
using LanguageOfReader = std::function<std::string(const Reader&)>;

// No cut depends on who reads. `advanced` is called often, and may throw.
Book read_book(const ReadBookOrder& order, const LanguageOfReader& language_of, const std::function<void()>& advanced);

}  // namespace kinevox
