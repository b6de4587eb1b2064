#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Adds the verb `list`, which runs as its callback.
void add_list(CLI::App& app);

}  // namespace kinevox
