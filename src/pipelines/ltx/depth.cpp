#include "pipelines/ltx/depth.h"

#include "media/inferno.h"
#include "models/dpt/depth_model.h"
#include "tensor/ops.h"
#include "weights/safetensors.h"
#include "weights/torch_file.h"

namespace kinevox::ltx {
namespace {

std::shared_ptr<const dpt::DepthModel> load(const std::filesystem::path& folder, Device device) {
  const dpt::DepthConfig config =
      dpt::parse_config(Config::load(folder / "config.json"), Config::load(folder / "preprocessor_config.json"));
  const std::filesystem::path newer = folder / "model.safetensors";
  const Weights weights(exists(newer) ? open_safetensors(newer) : open_torch_file(folder / "pytorch_model.bin"),
                        device);
  return std::make_shared<const dpt::DepthModel>(weights, config);
}

}  // namespace

DepthPainter::DepthPainter(const std::filesystem::path& folder, Device device) : model_(load(folder, device)) {}

Picture DepthPainter::operator()(const Picture& frame) const {
  const auto rgb = std::make_shared<const std::vector<std::uint8_t>>(frame.rgb);
  const Tensor depth = (*model_)(borrow(rgb->data(), DType::u8, {frame.size.height, frame.size.width, 3}, rgb));
  if (!all_finite(depth)) {
    throw Error({.code = ErrorCode::generation_failed,
                 .cause = "The depth model gave values that are not numbers.",
                 .remedy = "Its file may be damaged: get it again."});
  }
  return inferno(to_floats(depth), frame.size);
}

}  // namespace kinevox::ltx
