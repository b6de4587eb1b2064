#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Adds the verb `pieces`, which runs as its callback.
void add_pieces(CLI::App& app);

}  // namespace kinevox
