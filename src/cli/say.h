#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Adds the verb `say`, which runs as its callback.
void add_say(CLI::App& app);

}  // namespace kinevox
