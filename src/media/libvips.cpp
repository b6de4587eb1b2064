#include "media/libvips.h"

#include <fmt/core.h>

#include <stdexcept>

namespace kinevox {

void start_vips() {
  static const bool started = [] {
    g_log_set_handler(
        "VIPS", G_LOG_LEVEL_WARNING, [](const char*, GLogLevelFlags, const char*, void*) {}, nullptr);
    if (VIPS_INIT("kinevox") != 0) return false;
    vips_block_untrusted_set(TRUE);  // The loaders that its makers do not hold safe on a stranger's file.
    vips_cache_set_max(0);           // Its cache would keep pointers into a file's bytes after they have gone.
    return true;
  }();
  if (!started) throw std::runtime_error(fmt::format("libvips could not start: {}", vips_error_buffer()));
}

}  // namespace kinevox
