// A file from torch.save: a zip that holds a pickle.
#include "weights/torch_file.h"
#include "fuzz/harness.h"

namespace kinevox {

void fuzz(std::string_view input) { read_all(*open_torch_file(scratch_file("voice.pt", input))); }

}  // namespace kinevox
