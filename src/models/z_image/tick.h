#pragma once

#include <functional>

namespace kinevox::z_image {

// Called after each of a part's layers, of which its ticks() gives the count. It may throw, to cancel.
using Tick = std::function<void()>;

}  // namespace kinevox::z_image
