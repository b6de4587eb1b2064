#pragma once

#include "media/picture.h"

namespace kinevox {

// White edges on black, as LTX's control models take them: OpenCV's Canny of the grey picture, with thresholds of 100
// and 200, after its last row and column have been repeated up to a multiple of 64.
Picture canny(const Picture& picture);

}  // namespace kinevox
