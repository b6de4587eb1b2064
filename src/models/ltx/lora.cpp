#include "models/ltx/lora.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "base/numbers.h"
#include "base/wording.h"
#include "models/ltx/transformer/config.h"
#include "weights/gguf.h"
#include "weights/safetensors.h"

namespace kinevox::ltx {
namespace {

constexpr int kLargestReferenceScale = 32;

// What diffusers calls the modules outside the blocks. Inside them, its linear layers have Lightricks' names.
constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kDiffusersNames = {
    {{"patchify_proj", "proj_in"},
     {"audio_patchify_proj", "audio_proj_in"},
     {"adaln_single", "time_embed"},
     {"audio_adaln_single", "audio_time_embed"},
     {"prompt_adaln_single", "prompt_adaln"},
     {"audio_prompt_adaln_single", "audio_prompt_adaln"},
     {"av_ca_video_scale_shift_adaln_single", "av_cross_attn_video_scale_shift"},
     {"av_ca_audio_scale_shift_adaln_single", "av_cross_attn_audio_scale_shift"},
     {"av_ca_a2v_gate_adaln_single", "av_cross_attn_video_a2v_gate"},
     {"av_ca_v2a_gate_adaln_single", "av_cross_attn_audio_v2a_gate"}}};

std::vector<std::string> aliases_of(const std::string& layer) {
  for (const auto& [ours, theirs] : kDiffusersNames) {
    if (layer.starts_with(ours)) return {layer, fmt::format("{}{}", theirs, layer.substr(ours.size()))};
  }
  return {layer};
}

// Every linear layer. The connectors share the prefix, but belong to the text encoder.
std::vector<LoraTarget> targets_in(const Weights& transformer) {
  std::vector<LoraTarget> targets;
  for (std::string name : transformer.full_names()) {
    if (name.ends_with(kGgufBlocks)) name.resize(name.size() - kGgufBlocks.size());
    const Shape shape = transformer.source().shape(name).value_or(Shape());
    if (!name.ends_with(".weight") || shape.size() != 2 || name.find("embeddings_connector") != std::string::npos) {
      continue;
    }
    std::string layer = name.substr(0, name.rfind('.'));
    const std::optional<Shape> scales = transformer.source().shape(layer + ".scales");
    std::vector<std::string> aliases = aliases_of(layer.substr(transformer.name().size() + 1));
    targets.push_back({.layer = std::move(layer),
                       .aliases = std::move(aliases),
                       .out = shape[0],
                       .in = scales && scales->size() == 2 ? scales->back() * Quantized::kGroupSize : shape[1]});
  }
  return targets;
}

int factor_in(const WeightSource& file, const std::string& key) {
  const std::string text = file.metadata(key).value_or("1");
  double value = 0;
  const auto [end, failure] = read_number(text.data(), text.data() + text.size(), value);
  if (failure != std::errc() || end != text.data() + text.size() ||
      value != std::clamp<double>(std::floor(value), 1, kLargestReferenceScale)) {
    throw bad_model_file(file.file(), fmt::format("has the {} '{}', which is not a whole number from 1 to {}", key,
                                                  printable(text), kLargestReferenceScale));
  }
  return static_cast<int>(value);
}

// The file is the user's and not the model's, and may lie under a name that they never saw.
Error as_input_error(const Error& error, const std::string& path, const std::string& name, const std::string& field) {
  std::string cause = error.details().cause.substr(0, error.details().cause.rfind("; ")) + ".";  // Less its remedy.
  if (cause.starts_with(path)) cause.replace(0, path.size(), name);
  return Error({.code = ErrorCode::invalid_request,
                .field = field,
                .cause = cause,
                .remedy = "Give a LoRA's whole .safetensors file."});
}

}  // namespace

std::shared_ptr<const LoraFile> open_lora(const std::filesystem::path& file, const Weights& checkpoint,
                                          const std::string& name, const std::string& field) {
  const std::vector<LoraTarget> targets = targets_in(checkpoint / kTransformerPrefix);
  try {
    auto lora = std::make_shared<const LoraFile>(open_safetensors(file), targets, name, field);
    reference_scale(*lora);  // Fails here, where the error can name the field.
    return lora;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_model) throw;
    throw as_input_error(error, file.string(), name, field);
  }
}

ReferenceScale reference_scale(const LoraFile& lora) {
  return {.space = factor_in(lora.source(), "reference_downscale_factor"),
          .time = factor_in(lora.source(), "reference_temporal_scale_factor")};
}

}  // namespace kinevox::ltx
