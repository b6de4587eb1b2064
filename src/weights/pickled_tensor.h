// A tensor that Python's own pickle module wrote, and not torch.save. Its storage is then inside the pickle, as the
// bytes of a file in PyTorch's older format.
#pragma once

#include <string>
#include <string_view>

#include "tensor/tensor.h"

namespace kinevox {

// The floating-point tensor that is first in the pickle's nested lists or tuples, on the host whichever device it came
// from. Anything else is a bad_model error that calls the pickle `name`. Nothing in it is run.
Tensor first_pickled_tensor(std::string_view bytes, const std::string& name);

}  // namespace kinevox
