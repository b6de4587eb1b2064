#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Adds the verb `rm`, which runs as its callback.
void add_rm(CLI::App& app);

}  // namespace kinevox
