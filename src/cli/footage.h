#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Add the verbs that work on footage, each of which runs as its callback.
void add_retake(CLI::App& app);
void add_extend(CLI::App& app);
void add_bridge(CLI::App& app);

}  // namespace kinevox
