#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Adds the verb `serve`, which runs as its callback.
void add_serve(CLI::App& app);

// The same settings and workers, with a cluster's broker in the place of clients.
void add_node(CLI::App& app);

}  // namespace kinevox
