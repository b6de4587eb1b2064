// Pictures on their way into the model and out of it.
#pragma once

#include "media/picture.h"
#include "tensor/tensor.h"

namespace kinevox::z_image {

// The photo scaled to cover `size`, with its middle kept, and padded to the grid: [height, width, 3] from −1 to 1.
Tensor to_canvas(const Picture& photo, Size size);

// What the model made, without the padding.
Picture from_canvas(const Tensor& canvas, Size size);

}  // namespace kinevox::z_image
