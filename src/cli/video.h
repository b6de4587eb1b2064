#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Adds the verb `video`, which runs as its callback.
void add_video(CLI::App& app);

}  // namespace kinevox
