#include "models/ltx/transformer/config.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <string>
#include <utility>

#include "models/ltx/checkpoint.h"
#include "weights/quantizing.h"

namespace kinevox::ltx {
namespace {

void refuse_other_kinds(const Weights& checkpoint) {
  const std::vector<std::string> names = checkpoint.source().names();
  const auto has = [&](std::string_view part) {
    return std::ranges::any_of(names, [&](const std::string& name) { return name.find(part) != std::string::npos; });
  };
  const auto refusal = [&](std::string_view kind) {
    return Error({.code = ErrorCode::bad_model,
                  .cause = fmt::format("{} is {}.", checkpoint.source().file(), kind),
                  .remedy = "Use the distilled bf16 checkpoint of LTX-2.3 or LTX-2.5."});
  };
  if (has(".lora_")) throw refusal("a LoRA, and those are not supported");
  if (has(".weight_scale_2")) throw refusal("quantised to NVFP4, which is not supported");
  if (has(".caption_projection.")) throw refusal("LTX-2.0, which is not supported");
  if (!(checkpoint / kTransformerPrefix).has("audio_patchify_proj.weight")) throw refusal("not an LTX-2 transformer");
}

StreamConfig read_stream(const Weights& w, const Config& c, const std::string& prefix, int heads,
                         const std::vector<int>& published_extents) {
  const Config extents = c[prefix + "positional_embedding_max_pos"];
  const std::string input = prefix + "patchify_proj.weight";
  StreamConfig stream = {
      .channels = c[prefix + "out_channels"].size_or(outputs_of(w / (prefix + "proj_out"))),
      .width = extent_of(w, input, 0),
      .feed_forward_bias = c[prefix + "ff_bias"].value_or(w.has("transformer_blocks.0." + prefix + "ff.net.2.bias")),
      .extents = extents.exists() ? extents.as<std::vector<int>>() : published_extents};
  if (stream.extents.size() != published_extents.size() || std::ranges::min(stream.extents) < 1) {
    throw extents.unfit(fmt::format("which is not a list of {} extents", published_extents.size()));
  }
  if (stream.width % (2 * heads) != 0) throw w.unfit(input, fmt::format("of a width unfit for {} heads", heads));
  const Config head = c[prefix + "attention_head_dim"];
  if (head.size_or(stream.width / heads) != stream.width / heads) throw head.unfit("which its tensors contradict");
  return stream;
}

bool is_at_least_2_5(const WeightSource& source, bool fallback) {
  std::pair<int, int> version;
  char dot = 0;
  std::istringstream text(source.metadata("model_version").value_or(""));
  if (!(text >> version.first >> dot >> version.second) || dot != '.') return fallback;
  return version >= std::pair(2, 5);
}

}  // namespace

TransformerConfig read_transformer_config(const Weights& checkpoint) {
  refuse_other_kinds(checkpoint);
  const Weights w = checkpoint / kTransformerPrefix;
  const Config c = stored_config(checkpoint)["transformer"];
  for (const char* key : {"apply_gated_attention", "cross_attention_adaln", "use_prompt_adaln_single",
                          "use_middle_indices_grid", "use_audio_video_cross_attention"}) {
    c[key].require(true);
  }
  c["activation_fn"].require<std::string>("gelu-approximate");
  c["rope_type"].require<std::string>("split");
  c["frequencies_precision"].require<std::string>("float64");

  const int heads = c["num_attention_heads"].size_or(outputs_of(w / "transformer_blocks.0.attn1.to_gate_logits"));
  const bool keyframes = c["use_keyframes_abs_pos_embedding"].value_or(w.has("keyframes_abs_pos_embedding"));
  const int layers = count_of(w / "transformer_blocks");
  if (c["num_layers"].size_or(layers) != layers) {
    throw c["num_layers"].unfit(fmt::format("but the tensors of {} blocks", layers));
  }
  return {.layers = layers,
          .heads = heads,
          .video = read_stream(w, c, "", heads, {20, 2048, 2048}),
          .audio = read_stream(w, c, "audio_", heads, {20}),
          .eps = static_cast<float>(c["norm_eps"].positive_or(1e-6)),
          .rope_theta = static_cast<float>(c["positional_embedding_theta"].positive_or(10000)),
          .timestep_scale = static_cast<float>(c["timestep_scale_multiplier"].positive_or(1000)),
          .gate_timestep_scale = static_cast<float>(c["av_ca_timestep_scale_multiplier"].positive_or(1000)),
          .keyframe_embedding = keyframes,
          .ancestral = is_at_least_2_5(checkpoint.source(), /*fallback=*/keyframes)};
}

Weights with_blocks_in(VideoQuantization quantization, const Weights& checkpoint) {
  return quantizing(checkpoint, (checkpoint / kTransformerPrefix / "transformer_blocks").name(), quantization);
}

}  // namespace kinevox::ltx
