#pragma once

namespace kinevox {

// A package that brings its own espeak-ng and libvips brings their data too. This tells them where, through their own
// variables, so call it before there is a second thread.
void point_libraries_at_bundled_data();

}  // namespace kinevox
