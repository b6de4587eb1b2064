#include "models/ltx/text/prompt_encoder.h"

#include <fmt/core.h>

#include <algorithm>

namespace kinevox::ltx {
namespace {

constexpr const char* kProjections = "text_embedding_projection";
constexpr const char* kUsePublishedEncoder = "Use the text encoder that is published for this model.";

bool has_projections(const Weights& checkpoint) {
  return (checkpoint / kProjections).has("video_aggregate_embed.weight");
}

// The fine-tune of Gemma that the transformer names. Empty for LTX-2.3, and if a re-save has lost or garbled it.
std::string expected_fine_tune(const WeightSource& transformer) {
  try {
    const Config source = Config::parse(transformer.metadata("gemma_source_checkpoint").value_or(""), "");
    return source["gemma_version"].as<std::string>();
  } catch (const Error&) {
    return "";
  }
}

// Every Gemma 12B has the same width and depth, so the wrong one would run, and give nonsense.
void check_pairing(const TextModel& model) {
  const gemma::EncoderConfig& c = model.gemma_config;
  const bool is_gemma_3 = c.generation == gemma::Generation::gemma_3;
  const std::string expected = expected_fine_tune(model.transformer.source());
  const bool needs_gemma_3 = expected.empty() && has_projections(model.transformer);
  const bool is_expected = !c.fine_tune.empty() && (expected.empty() || expected == c.fine_tune);
  if (needs_gemma_3 ? is_gemma_3 : is_expected) return;

  const std::string found = c.fine_tune.empty() ? fmt::format("stock Gemma {}", is_gemma_3 ? 3 : 4) : c.fine_tune;
  const std::string needed = expected.empty() ? "Lightricks' fine-tuned Gemma 4" : expected;
  throw Error({.code = ErrorCode::bad_model,
               .cause = fmt::format("{} is {}, and {} was trained with {}.", model.gemma.source().file(), found,
                                    model.transformer.source().file(), needs_gemma_3 ? "Gemma 3" : needed),
               .remedy = kUsePublishedEncoder});
}

Both<ConnectorConfig> checked_configs(const TextModel& model) {
  check_pairing(model);
  return {read_connector_config(model.transformer, "video"), read_connector_config(model.transformer, "audio")};
}

Projection load_projection(const TextModel& model, std::string_view name, int width) {
  const Weights& home = has_projections(model.gemma) ? model.gemma : model.transformer;
  const gemma::EncoderConfig& c = model.gemma_config;
  const Weights projection = home / kProjections / name;
  const int states = c.layers() + 1;
  if (const Shape shape = projection.shape("weight"); shape.size() == 2 && shape[1] != std::int64_t{c.width} * states) {
    throw Error({.code = ErrorCode::bad_model,
                 .cause = fmt::format("{} gives {} states of width {}, and {} takes {} values a token.",
                                      model.gemma.source().file(), states, c.width, home.source().file(), shape[1]),
                 .remedy = kUsePublishedEncoder});
  }
  return {projection, {.state_width = c.width, .states = states, .out = width}};
}

// What is left of `residency` for a stack that has `before` blocks before it.
Residency after(int before, Residency residency) {
  residency.resident = std::max(residency.resident - before, 0);
  return residency;
}

}  // namespace

PromptEncoder::PromptEncoder(const TextModel& model, const Residency& residency, const Progress& progress)
    : gemma_layers_(model.gemma_config.layers()),
      configs_(checked_configs(model)),
      projections_{load_projection(model, "video_aggregate_embed", configs_.video.width),
                   load_projection(model, "audio_aggregate_embed", configs_.audio.width)},
      gemma_(model.gemma, model.gemma_config, residency, counting_from(0, progress)),
      connectors_{
          {model.transformer, configs_.video, after(gemma_layers_, residency), counting_from(gemma_layers_, progress)},
          {model.transformer, configs_.audio, after(gemma_layers_ + configs_.video.layers, residency),
           counting_from(gemma_layers_ + configs_.video.layers, progress)}} {}

LoadProgress PromptEncoder::counting_from(int before, const Progress& progress) const {
  if (!progress) return {};
  return [before, progress, total = blocks()](int done, int /*total*/) { progress(before + done, total); };
}

Both<Tensor> PromptEncoder::operator()(std::span<const int> ids, const Progress& progress) const {
  if (ids.size() > kPromptTokens) {
    throw Error({.code = ErrorCode::invalid_request,
                 .field = "prompt",
                 .cause = fmt::format("The prompt has {} tokens, and LTX reads at most {}.", ids.size(), kPromptTokens),
                 .remedy = "Shorten it."});
  }
  int done = 0;
  const auto step = [&] {
    if (progress) progress(++done, blocks() + 2);  // The projections count as a block each.
  };
  Both<Tensor> tokens;
  {
    const Tensor features = stack_states(gemma_(ids, step));
    tokens.video = projections_.video(features);
    step();
    tokens.audio = projections_.audio(features);
    step();
  }
  return {connectors_.video(tokens.video, step), connectors_.audio(tokens.audio, step)};
}

}  // namespace kinevox::ltx
