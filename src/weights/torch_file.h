#pragma once

#include <filesystem>
#include <memory>

#include "weights/source.h"

namespace kinevox {

// The tensors in a file from `torch.save`, such as a voice of VibeVoice or a state dict. Each is named by the keys and
// list positions that lead to it, as in `lm.past_key_values.key_cache.0`, and is read as a contiguous copy. Nothing in
// the file is run. One that is damaged, or names any class but the few that such a voice is made of, is a bad_model
// error.
std::shared_ptr<const WeightSource> open_torch_file(const std::filesystem::path& file);

}  // namespace kinevox
