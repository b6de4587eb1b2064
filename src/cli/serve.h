#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Adds the verb `serve`, which runs as its callback.
void add_serve(CLI::App& app);

}  // namespace kinevox
