#include "worker/bundle.h"

#include <cstdlib>

#include "base/environment.h"

namespace kinevox {

void point_libraries_at_bundled_data() {
  const std::filesystem::path root = executable_folder().parent_path();
  std::error_code absent;
  if (!std::filesystem::exists(root / "share" / "espeak-ng-data", absent)) return;
  ::setenv("ESPEAK_DATA_PATH", (root / "share").c_str(), /*replace=*/0);
  ::setenv("VIPSHOME", root.c_str(), /*replace=*/1);  // Another's modules would not suit this libvips.
}

}  // namespace kinevox
