#include "models/ltx/video_vae/config.h"

#include <algorithm>

#include "models/ltx/checkpoint.h"

namespace kinevox::ltx {
namespace {

constexpr Scale kSame = {1, 1, 1};
constexpr Scale kSpace = {1, 2, 2};
constexpr Scale kTime = {2, 1, 1};
constexpr Scale kAll = {2, 2, 2};

// An entry is ["res_x", {...}] or such as ["compress_time" + suffix, {...}].
Scale scale_of(const Config& entry, const std::string& suffix) {
  const std::vector<Config> parts = entry.items();
  if (parts.size() != 2) throw entry.unfit("which is not a block's kind and its settings");
  const auto kind = parts[0].as<std::string>();
  if (kind == "res_x") return kSame;
  parts[1]["residual"].require(false);
  if (kind == "compress_space" + suffix) return kSpace;
  if (kind == "compress_time" + suffix) return kTime;
  if (kind == "compress_all" + suffix) return kAll;
  throw entry.unfit("a kind of block that LTX-2.3 and LTX-2.5 do not have");
}

// From the pixels to the latent, as the metadata lists both networks.
std::vector<Scale> scales_of(const Config& list, const std::string& suffix) {
  if (!list.exists()) return {kSame, kSpace, kSame, kTime, kSame, kAll, kSame, kAll, kSame};
  std::vector<Scale> scales;
  for (const Config& entry : list.items()) scales.push_back(scale_of(entry, suffix));
  const auto halvings = [&](int Scale::*axis) { return std::ranges::count(scales, 2, axis); };
  if (halvings(&Scale::frames) != 3 || halvings(&Scale::height) != 3) {
    throw list.unfit("which does not halve both time and space three times");
  }
  return scales;
}

}  // namespace

VideoVaeConfig read_video_vae_config(const Weights& file) {
  const Weights root = file.has("vae.per_channel_statistics.mean-of-means") ? file / "vae" : file;
  if (root.has("decoder.conv_in_x_t.weight")) {
    throw Error({.code = ErrorCode::bad_model,
                 .cause = file.source().file() + " holds LTX-2.5's diffusion decoder, which is not supported.",
                 .remedy = "Use the convolutional one, ltx-2.5-video-vae-conv-bf16.safetensors."});
  }
  const Config vae = stored_config(file)["vae"];
  if (count_of(root / "decoder.up_blocks") == 7 && root.has("decoder.up_blocks.6.res_blocks.4.conv1.conv.weight")) {
    throw Error({.code = ErrorCode::bad_model,
                 .cause = file.source().file() + " holds LTX-2.0's video autoencoder, which is not supported.",
                 .remedy = "Use the files of LTX-2.3 or LTX-2.5."});
  }
  vae["_class_name"].require<std::string>("CausalVideoAutoencoder");
  vae["norm_layer"].require<std::string>("pixel_norm");
  vae["spatial_padding_mode"].require<std::string>("zeros");
  vae["encoder_spatial_padding_mode"].require<std::string>("zeros");
  vae["causal_decoder"].require(false);
  vae["timestep_conditioning"].require(false);

  VideoVaeConfig config{root, scales_of(vae["encoder_blocks"], "_res"), scales_of(vae["decoder_blocks"], "")};
  std::ranges::reverse(config.decoder);
  return config;
}

}  // namespace kinevox::ltx
