#pragma once

#include "request/video.h"

namespace kinevox {

// Refuses a file that cannot be read, and one such as a pipe that cannot be read twice: for the plan, and for the work.
void check_input(const InputFile& input);

}  // namespace kinevox
