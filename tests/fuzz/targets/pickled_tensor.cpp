// A bare pickle of a tensor, as the LTX cloud sends.
#include "weights/pickled_tensor.h"
#include "fuzz/harness.h"

namespace kinevox {

void fuzz(std::string_view input) { first_pickled_tensor(input, "the answer"); }

}  // namespace kinevox
