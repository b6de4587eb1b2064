// Telling chapters by their headings.
#pragma once

#include <string>
#include <string_view>

#include "text/documents/document.h"

namespace kinevox {

// Whether `line` reads as "Chapter 3", "PART TWO: Home", "Epilogue" or "第三章" do.
bool names_chapter(std::string_view line);

// Begins a chapter at each heading that names one, or is of the highest level that recurs or above it. A first heading
// that is above all the others is also the title, if there is none.
void find_chapters(Document& document);

// "Chapter IV" as "Chapter 4", and "IV." as "4.", since models read the letters.
std::string with_arabic_number(std::string_view heading);

}  // namespace kinevox
