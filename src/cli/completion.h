// What a shell offers at a tab. The scripts in packaging/completion ask for it with `kinevox --complete WORDS`.
#pragma once

#include <span>
#include <string>

namespace CLI {
class App;
}

namespace kinevox {

// The verbs or flags that begin as the last of `words` does: a line for each, with its help after a tab. Nothing where
// a value is due.
std::string completions(const CLI::App& app, std::span<char*> words);

}  // namespace kinevox
