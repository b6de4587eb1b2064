#pragma once

namespace CLI {
class App;
}

namespace kinevox {

// Adds the verb `ltx-desktop`, which makes and removes the launcher that has LTX Desktop start Kinevox as its backend.
void add_ltx_desktop(CLI::App& app);

}  // namespace kinevox
