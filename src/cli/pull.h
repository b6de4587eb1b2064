#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Adds the verb `pull`, which runs as its callback.
void add_pull(CLI::App& app);

}  // namespace kinevox
