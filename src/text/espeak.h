// Pronunciation, from espeak-ng. Calls from several threads take turns, since its state is global.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kinevox {

// The IPA of each sentence that espeak-ng finds in one line of `text`, with the punctuation that Piper's voices were
// trained on. A `voice` that is not installed is an `unavailable` Error.
std::vector<std::string> espeak_sentences(const std::string& voice, std::string_view text);

}  // namespace kinevox
