#include "cli/version.h"

#include "base/environment.h"
#include "commit.h"

namespace kinevox {

std::string version_text() {
  const bool has_cuda = std::filesystem::exists(executable_folder().parent_path() / "lib" / "libkinevox-cuda.so");
  return std::string("kinevox " KINEVOX_VERSION " (commit " KINEVOX_COMMIT ")\ntorch " KINEVOX_TORCH_VERSION) +
         (has_cuda ? " with CUDA" : "") + "\nmlx " KINEVOX_MLX_VERSION;
}

}  // namespace kinevox
