#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Adds the verb `talk`, which runs as its callback.
void add_talk(CLI::App& app);

}  // namespace kinevox
