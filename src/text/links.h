#pragma once

#include <string>
#include <string_view>

#include "text/language.h"

namespace kinevox {

// Shortens a web address to its site, with its path if that is a few plain words. In a known `language`, the marks of
// that and of an e-mail address become words.
std::string say_links(std::string text, const Language* language);

}  // namespace kinevox
