#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Adds the verb `stop`, which runs as its callback.
void add_stop(CLI::App& app);

}  // namespace kinevox
