#include "models/dpt/config.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "base/wording.h"

namespace kinevox::dpt {
namespace {

// The first `count` of a list of sizes.
std::vector<int> sizes(const Config& list, std::size_t count, const std::vector<int>& fallback) {
  if (!list.exists()) return fallback;
  const std::vector<Config> items = list.items();
  if (items.size() < count) throw list.unfit(fmt::format("where {} numbers belong", count));
  std::vector<int> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = items[i].size();
  return values;
}

std::vector<float> numbers(const Config& list) {
  std::vector<float> values;
  for (const Config& item : list.items()) values.push_back(item.as<double>());
  return values;
}

std::vector<float> colours(const Config& list) {
  if (!list.exists()) return {0.5, 0.5, 0.5};
  std::vector<float> values = numbers(list);
  if (values.size() != 3) throw list.unfit("where 3 numbers belong");
  return values;
}

BackboneConfig parse_backbone(const Config& c) {
  if (c["layer_type"].as<std::string>() != "bottleneck")
    throw c["layer_type"].unfit("where only bottleneck is supported");
  if (!same_name(c["global_padding"].as<std::string>(), "same")) {
    throw c["global_padding"].unfit("where only SAME is supported");
  }
  c["embedding_dynamic_padding"].require(true);
  c["hidden_act"].require<std::string>("relu");
  c["output_stride"].require(32);
  c["width_factor"].require(1);
  return {.stem_width = c["embedding_size"].size_or(64),
          .groups = c["num_groups"].size_or(32),
          .depths = sizes(c["depths"], 3, {3, 4, 9}),
          .widths = sizes(c["hidden_sizes"], 3, {256, 512, 1024})};
}

void check_form(const Config& c) {
  if (!c["is_hybrid"].as<bool>()) throw c["is_hybrid"].unfit("where only DPT-Hybrid is supported");
  c["patch_size"].require(kPatch);
  c["hidden_act"].require<std::string>("gelu");
  c["readout_type"].require<std::string>("project");
  c["head_in_index"].require(-1);
  c["add_projection"].require(false);
  c["use_batch_norm_in_fusion_residual"].require(false);
  if (const std::vector<float> factors = numbers(c["reassemble_factors"]);
      !factors.empty() && (factors.size() != 4 || factors[2] != 1 || factors[3] != 0.5)) {
    throw c["reassemble_factors"].unfit("where the last two must be 1 and 0.5");
  }
}

std::vector<int> taps_of(const Config& c) {
  const Config list = c["backbone_out_indices"];
  const std::vector<int> all = list.value_or<std::vector<int>>({2, 5, 8, 11});
  if (all.size() != 4 || all[2] < 0 || all[2] >= all[3] || all[3] >= c["num_hidden_layers"].size_or(12)) {
    throw list.unfit("which does not name four layers in order");
  }
  return {all[2], all[3]};
}

// Pillow's numbers for them.
Resampling resampling_of(const Config& filter) {
  const int number = filter.value_or(3);
  if (number != 2 && number != 3) throw filter.unfit("where only 2 (bilinear) and 3 (bicubic) are supported");
  return number == 2 ? Resampling::smooth_bilinear : Resampling::smooth_bicubic;
}

}  // namespace

// The preprocessor's size is not read, since the network takes no other than its own.
DepthConfig parse_config(const Config& model, const Config& preprocessor) {
  check_form(model);
  preprocessor["keep_aspect_ratio"].require(false);
  preprocessor["do_rescale"].require(true);
  preprocessor["do_normalize"].require(true);
  DepthConfig config = {.side = model["image_size"].size_or(384),
                        .resampling = resampling_of(preprocessor["resample"]),
                        .mean = colours(preprocessor["image_mean"]),
                        .deviation = colours(preprocessor["image_std"]),
                        .backbone = parse_backbone(model["backbone_config"]),
                        .width = model["hidden_size"].size_or(768),
                        .inner_width = model["intermediate_size"].size_or(3072),
                        .heads = model["num_attention_heads"].size_or(12),
                        .eps = static_cast<float>(model["layer_norm_eps"].value_or(1e-12)),
                        .taps = taps_of(model),
                        .neck_widths = sizes(model["neck_hidden_sizes"], 4, {256, 512, 768, 768}),
                        .fusion_width = model["fusion_hidden_size"].size_or(256)};
  if (config.side % (2 * kPatch) != 0) throw model["image_size"].unfit("which is not a multiple of 32");
  if (config.width % config.heads != 0) throw model["num_attention_heads"].unfit("which does not divide the width");
  return config;
}

}  // namespace kinevox::dpt
