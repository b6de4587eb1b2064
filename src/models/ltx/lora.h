// LoRAs for LTX-2's transformer.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "models/ltx/transformer/positions.h"
#include "weights/lora_stack.h"
#include "weights/weights.h"

namespace kinevox::ltx {

// Matches the file with the transformer in `checkpoint`, the root of its file, from their headers. Tensors for the text
// encoder and its connectors do not match. Errors are of `field`, and call the file `name`.
std::shared_ptr<const LoraFile> open_lora(const std::filesystem::path& file, const Weights& checkpoint,
                                          const std::string& name, const std::string& field = "lora");

// How many times smaller than the clip an IC-LoRA's control video was in training.
ReferenceScale reference_scale(const LoraFile& lora);

}  // namespace kinevox::ltx
