#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Adds the verb `voices`, whose own verbs run as their callbacks.
void add_voices(CLI::App& app);

}  // namespace kinevox
