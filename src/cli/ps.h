#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Adds the verb `ps`, which runs as its callback.
void add_ps(CLI::App& app);

}  // namespace kinevox
