#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Adds the verb `keys`, which sets, clears and lists the secrets that Kinevox keeps.
void add_keys(CLI::App& app);

}  // namespace kinevox
