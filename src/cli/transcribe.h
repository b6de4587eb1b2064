#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Adds the verb `transcribe`, which runs as its callback.
void add_transcribe(CLI::App& app);

}  // namespace kinevox
