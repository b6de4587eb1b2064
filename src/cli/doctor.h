#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Adds the verb `doctor`, which runs as its callback.
void add_doctor(CLI::App& app);

}  // namespace kinevox
