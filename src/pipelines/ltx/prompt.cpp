#include "pipelines/ltx/prompt.h"

#include <fmt/core.h>

#include "base/files.h"
#include "models/gemma/packed.h"
#include "models/ltx/text/prompt_encoder.h"
#include "models/ltx/transformer/config.h"
#include "models/ltx/transformer/sampler.h"
#include "pipelines/ltx/embeddings_cache.h"
#include "pipelines/ltx/files.h"
#include "pipelines/ltx/repack.h"
#include "request/checks.h"
#include "tensor/memory.h"
#include "text/gemma_tokenizer.h"

namespace kinevox::ltx {
namespace {

namespace fs = std::filesystem;

// Changes if a file that takes part is replaced, and names none of them, since saved embeddings may be shared.
std::string encoder_identity(const VideoModel& model, DType dtype) {
  std::size_t identity = 0;
  const auto add = [&](const fs::path& file) {
    if (!fs::is_regular_file(file)) return;
    identity ^= std::hash<std::string>()(fmt::format("{} {} {}", fs::canonical(file).string(), fs::file_size(file),
                                                     fs::last_write_time(file).time_since_epoch().count()));
  };
  add(model.mlx_repack ? repacked_connector(model.transformer) : model.transformer);
  add(model.text_encoder);
  if (fs::is_directory(model.text_encoder)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(model.text_encoder)) add(entry.path());
  }
  return fmt::format("{:016x} {}", identity, dtype == DType::f32 ? "f32" : "bf16");
}

// `place` is Gemma 3's folder, or the one file that holds all of Gemma 4.
std::vector<int> tokenize(const std::string& prompt, const fs::path& place) {
  const bool packed = !fs::is_directory(place);
  const fs::path file = packed ? place : place / "tokenizer.json";
  const std::string json = packed ? gemma::packed_tokenizer(open_weights(file, kHost)) : read_file(file);
  std::vector<int> ids = GemmaTokenizer(json, file.string()).encode(prompt);
  if (ids.size() <= kPromptTokens) return ids;
  throw refusal("prompt",
                fmt::format("The prompt has {} tokens, and the text encoder takes {}.", ids.size(), kPromptTokens),
                fmt::format("Shorten it by {}% or more.", 100 - 100 * kPromptTokens / ids.size()));
}

Both<Tensor> encode(const std::string& prompt, const VideoModel& model, const Weights& transformer,
                    const VideoEvents& events) {
  const fs::path& place = model.text_encoder;
  const bool packed = !fs::is_directory(place);
  const Weights gemma = open_weights(packed ? place : place / "model.safetensors", transformer.device());
  const gemma::EncoderConfig config =
      packed ? gemma::packed_config(gemma) : gemma::parse_config(Config::load(place / "config.json"));
  const std::vector<int> ids = tokenize(prompt, place);

  const PromptEncoder encoder({transformer, gemma, config}, {.resident = 0, .pinned = false});
  const Both<Tensor> text = encoder(ids, [&](int done, int total) {
    events.progress({VideoPhase::encoding_prompt, static_cast<double>(done), total});
  });
  require_finite(text.video, "the text encoder");
  require_finite(text.audio, "the text encoder");
  return {to_device(cast(text.video, DType::f32), kHost), to_device(cast(text.audio, DType::f32), kHost)};
}

Embeddings supplied_embeddings(const VideoRequest& request, const VideoModel& model) {
  const std::string file = request.embeddings.value().string();
  Embeddings embeddings = read_embeddings(file);
  if (embeddings.version != version_name(model.version)) {
    throw refusal("embeddings", fmt::format("{} was not made with LTX-{}.", file, version_name(model.version)),
                  "Use the model that made it, or save the embeddings again with this one.");
  }
  if (!request.prompt.empty() && request.prompt != embeddings.prompt) {
    throw refusal("embeddings", fmt::format("{} was made from another prompt.", file),
                  "Give the prompt or the embeddings, not both.");
  }
  return embeddings;
}

}  // namespace

void check_prompt(const VideoRequest& request, const VideoModel& model) {
  if (request.embeddings) {
    supplied_embeddings(request, model);
  } else if (!model.text_encoder.empty() && request.prompt.size() >= kPromptTokens) {  // No token is less than a byte.
    tokenize(request.prompt, model.text_encoder);
  }
}

PromptEmbeddings embed_prompt(const VideoRequest& request, const VideoModel& model, const Weights& transformer,
                              const VideoEvents& events) {
  if (request.embeddings) {
    Embeddings supplied = supplied_embeddings(request, model);
    const TransformerConfig config = read_transformer_config(transformer);
    if (supplied.text.video.size(1) != config.video.width || supplied.text.audio.size(1) != config.audio.width) {
      throw refusal("embeddings",
                    fmt::format("{} was made with a model of another size.", request.embeddings->string()),
                    "Save the embeddings again with this one.");
    }
    return {std::move(supplied)};
  }

  const std::string identity = encoder_identity(model, transformer.dtype());
  if (std::optional<Embeddings> cached = find_cached(identity, request.prompt)) return {std::move(*cached)};

  events.progress({VideoPhase::encoding_prompt});
  Embeddings made{encode(request.prompt, model, transformer, events), request.prompt, version_name(model.version),
                  identity};
  release_memory(transformer.device());
  try {
    add_to_cache(made);
  } catch (const std::exception& failure) {
    events.warning(fmt::format("The prompt's embeddings were not cached. {}", as_error(failure).what()));
  }
  return {std::move(made), /*encoded=*/true};
}

}  // namespace kinevox::ltx
