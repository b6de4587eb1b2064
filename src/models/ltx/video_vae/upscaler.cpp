#include "models/ltx/video_vae/upscaler.h"

#include <fmt/core.h>

#include <utility>

#include "models/ltx/checkpoint.h"
#include "models/ltx/video_vae/layers.h"

namespace kinevox::ltx {
namespace {

constexpr int kGroups = 32;
constexpr Sweep kPadAll = {.padding = {1, 1, 1}};

int checked_width(const Weights& file) {
  const auto refusal = [&](std::string_view kind) {
    return Error({.code = ErrorCode::bad_model,
                  .cause = fmt::format("{} is {}, which is not supported.", file.source().file(), kind),
                  .remedy = "Use the spatial x2 upscaler of LTX-2.3 or LTX-2.5."});
  };
  if (file.has("upsampler.conv.weight")) throw refusal("an x1.5 upscaler or that of LTX-2.0");
  if (file.shape("upsampler.0.weight").size() == 5) throw refusal("a temporal upscaler");
  const int width = outputs_of(file / "initial_conv");
  if (width % kGroups != 0) throw file.unfit("initial_conv.weight", "with outputs that do not make 32 equal groups");
  return width;
}

}  // namespace

Upscaler::NormedConv::NormedConv(const Weights& conv, const Weights& norm, int in, int out)
    : filter_(filter_of(conv, {out, in, 3, 3, 3})),
      weight_(norm.tensor("weight", {out})),
      bias_(norm.tensor("bias", {out})) {}

Tensor Upscaler::NormedConv::operator()(const Tensor& x) const {
  return group_norm(conv3d(x, filter_, kPadAll), kGroups, weight_, bias_, 1e-5F);
}

std::vector<Upscaler::ResBlock> Upscaler::read_blocks(const Weights& w, int width) {
  std::vector<ResBlock> blocks;
  const int count = count_of(w);
  blocks.reserve(count);
  for (int i = 0; i < count; ++i) {
    const Weights block = w / i;
    blocks.push_back(
        {{block / "conv1", block / "norm1", width, width}, {block / "conv2", block / "norm2", width, width}});
  }
  return blocks;
}

Upscaler::Upscaler(const Weights& file, LatentStatistics statistics)
    : statistics_(std::move(statistics)),
      width_(checked_width(file)),
      entry_(file / "initial_conv", file / "initial_norm", kLatentChannels, width_),
      before_(read_blocks(file / "res_blocks", width_)),
      after_(read_blocks(file / "post_upsample_res_blocks", width_)),
      grow_(filter_of(file / "upsampler.0", {4 * width_, width_, 3, 3})),
      exit_(filter_of(file / "final_conv", {kLatentChannels, width_, 3, 3, 3})) {}

Tensor Upscaler::operator()(const Tensor& latent) const {
  Tensor x = silu(entry_(statistics_.denormalize(latent)));
  for (const ResBlock& block : before_) x = block(x);
  x = depth_to_space(conv3d(x, grow_, kPadSpace), {1, 2, 2});
  for (const ResBlock& block : after_) x = block(x);
  return statistics_.normalize(conv3d(x, exit_, kPadAll));
}

}  // namespace kinevox::ltx
