#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Adds the verb `jobs`, which runs as its callback.
void add_jobs(CLI::App& app);

}  // namespace kinevox
