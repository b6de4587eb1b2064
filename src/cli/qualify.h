#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Adds the verb `qualify`, which runs as its callback.
void add_qualify(CLI::App& app);

}  // namespace kinevox
