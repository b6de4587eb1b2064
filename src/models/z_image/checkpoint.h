// A folder of Z-Image in diffusers' layout, with its configs read and its weights mapped.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "models/z_image/config.h"
#include "request/image_plan.h"
#include "weights/safetensors.h"
#include "weights/weights.h"

namespace kinevox::z_image {

template <class PartConfig>
struct Part {
  PartConfig config;
  Weights weights;
};

struct Checkpoint {
  Part<TextConfig> text;  // It computes in float32, as the speech models' decoder does.
  Part<TransformerConfig> transformer;
  Part<AutoencoderConfig> autoencoder;
  double schedule_shift;
};

using OpenWeights = std::function<std::shared_ptr<const WeightSource>(const std::filesystem::path& file)>;

// The transformer is published in float32 and meant to run in bf16, so it is rounded to that as it is read.
Checkpoint open_checkpoint(const std::filesystem::path& folder, Device device,
                           const OpenWeights& open = open_safetensors);

ImageCosts measure_costs(const Checkpoint& checkpoint);

}  // namespace kinevox::z_image
