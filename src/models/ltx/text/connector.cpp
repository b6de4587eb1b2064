#include "models/ltx/text/connector.h"

#include <fmt/core.h>

#include <numeric>

#include "models/ltx/checkpoint.h"
#include "models/ltx/transformer/config.h"
#include "models/ltx/transformer/rope.h"
#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

// No config sets these.
constexpr float kEps = 1e-6F;
constexpr double kRopeTheta = 10000;

Weights place(const Weights& checkpoint, const std::string& name) { return checkpoint / kTransformerPrefix / name; }

}  // namespace

ConnectorConfig read_connector_config(const Weights& checkpoint, std::string_view modality) {
  ConnectorConfig c = {.name = fmt::format("{}_embeddings_connector", modality)};
  const Weights w = place(checkpoint, c.name);
  const Weights blocks = w / "transformer_1d_blocks";
  c.layers = count_of(blocks);
  c.heads = outputs_of(blocks / "0.attn1.to_gate_logits");
  c.registers = extent_of(w, "learnable_registers", 0);
  c.width = extent_of(w, "learnable_registers", 1);
  if (kPromptTokens % c.registers != 0 || c.width % (2 * c.heads) != 0) {
    throw w.unfit("learnable_registers", "with an impossible shape");
  }

  const Config stored = stored_config(checkpoint)["transformer"];
  const Config shared_layers = stored["connector_num_layers"];
  const Config own_layers = stored[fmt::format("{}_connector_num_layers", modality)];
  if (const Config layers = own_layers.exists() ? own_layers : shared_layers; layers.size_or(c.layers) != c.layers) {
    throw layers.unfit(fmt::format("but the tensors of {} blocks", c.layers));
  }
  c.feed_forward_bias = stored["connector_ff_bias"].value_or(true);
  const Config extents = stored["connector_positional_embedding_max_pos"];
  const auto extent = extents.value_or<std::vector<int>>({4096});
  if (extent.size() != 1 || extent[0] < 1) throw extents.unfit("which is not a list of one extent");
  c.extent = extent[0];
  return c;
}

Connector::Connector(const Weights& checkpoint, const ConnectorConfig& config, const Residency& residency,
                     const LoadProgress& progress)
    : config_(config),
      registers_(place(checkpoint, config.name).tensor("learnable_registers", {config.registers, config.width})),
      blocks_(
          place(checkpoint, config.name) / "transformer_1d_blocks", config.layers, residency,
          [c = config](const Weights& w, int /*index*/) {
            const GatedAttention::Spec spec = {
                .width = c.width, .context_width = c.width, .inner_width = c.width, .heads = c.heads, .eps = kEps};
            return Block{{w / "attn1", spec}, {w / "ff", c.width, c.feed_forward_bias}};
          },
          progress) {}

Tensor Connector::operator()(const Tensor& tokens, const std::function<void()>& after_block) const {
  // Place i takes register i mod their number, whatever the prompt's length.
  const Tensor filler = concat(std::vector(kPromptTokens / config_.registers, registers_), 0);
  Tensor x = concat({tokens, slice(filler, 0, tokens.size(0), kPromptTokens)}, 0);

  std::vector<float> indices(kPromptTokens);
  std::iota(indices.begin(), indices.end(), 0.0F);
  const Rotation rotation = make_rotation(
      {indices}, {.extents = {config_.extent}, .theta = kRopeTheta, .width = config_.width, .heads = config_.heads},
      x.dtype(), x.device());

  blocks_.for_each([&](const Block& block, int /*index*/) {
    const Tensor normed = rms_norm(x, {}, kEps);
    x = x + block.attention(normed, normed, rotation, rotation);
    x = x + block.feed_forward(rms_norm(x, {}, kEps));
    if (after_block) after_block();
  });
  return rms_norm(x, {}, kEps);
}

}  // namespace kinevox::ltx
