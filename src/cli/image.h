#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Adds the verb `image`, which runs as its callback.
void add_image(CLI::App& app);

}  // namespace kinevox
