#include "pipelines/ltx/prompt.h"

#include <fmt/core.h>

#include "base/files.h"
#include "models/finite.h"
#include "models/ltx/text/prompt_encoder.h"
#include "models/ltx/transformer/config.h"
#include "models/ltx/transformer/sampler.h"
#include "pipelines/ltx/embeddings_cache.h"
#include "pipelines/ltx/repack.h"
#include "pipelines/ltx/text_files.h"
#include "request/checks.h"
#include "request/video_checks.h"
#include "tensor/memory.h"

namespace kinevox::ltx {
namespace {

namespace fs = std::filesystem;

// The first five are tags from the model's training captions.
constexpr const char* kDefaultNegativePrompt =
    "has_subtitles, has_blurbox, transition from black, transition to black, speech_ending_short, "
    "soft or blurred picture, bad exposure, faded or garish colors, grain, banding, flicker, shaky camera, stuttering "
    "motion, warped faces, misshapen hands, extra limbs, waxy skin, garbled text, cartoon or computer-generated look, "
    "lips out of step with the words, missing sound, robotic or distorted voice, echo, hiss, repeated or invented "
    "speech";

// Changes if a file that takes part is replaced, and names none of them, since saved embeddings may be shared.
std::string encoder_identity(const VideoModel& model, DType dtype, Quantization rounding) {
  std::size_t identity = 0;
  const auto add = [&](const fs::path& file) {
    if (!fs::is_regular_file(file)) return;
    identity ^= std::hash<std::string>()(file_stamp(file));
  };
  add(model.mlx_repack ? repacked_connector(model.transformer) : model.transformer);
  add(model.text_projection);
  add(model.text_encoder);
  if (fs::is_directory(model.text_encoder)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(model.text_encoder)) add(entry.path());
  }
  return fmt::format("{:016x} {}{}", identity, dtype == DType::f32 ? "f32" : "bf16",
                     rounding == Quantization::none ? "" : " q" + to_string(rounding));
}

std::vector<int> tokenize(const std::string& prompt, const GemmaTokenizer& tokenizer, const char* field = "prompt") {
  std::vector<int> ids = tokenizer.encode(prompt);
  if (ids.size() <= kPromptTokens) return ids;
  throw refusal(field,
                fmt::format("The prompt has {} tokens, and the text encoder takes {}.", ids.size(), kPromptTokens),
                fmt::format("Shorten it by {}% or more.", 100 - 100 * kPromptTokens / ids.size()));
}

TextModel open_text_model(const fs::path& place, std::optional<Quantization> quantize, const Weights& transformer) {
  auto [weights, config] = open_gemma(place, transformer.device(), quantize);
  return {transformer, std::move(weights), std::move(config)};
}

Both<Tensor> encode(const std::string& prompt, const fs::path& place, std::optional<Quantization> quantize,
                    const Weights& transformer, WarmText* warm, const std::function<void(double)>& progress) {
  WarmText passing;
  auto& [identity, tokenizer, encoder] = warm != nullptr ? *warm : passing;
  const std::optional<TextModel> model =
      encoder ? std::nullopt : std::optional(open_text_model(place, quantize, transformer));
  if (!tokenizer) tokenizer = std::make_shared<GemmaTokenizer>(read_tokenizer(place));
  const std::vector<int> ids = tokenize(prompt, *tokenizer);

  const double loading = warm != nullptr && model ? 0.9 : 0;  // Of the time.
  if (model) {
    encoder = std::make_shared<PromptEncoder>(*model, warm != nullptr ? Residency{} : Residency{0, /*pinned=*/false},
                                              [&](int done, int total) { progress(loading * done / total); });
  }
  const Both<Tensor> text =
      (*encoder)(ids, [&](int done, int total) { progress(loading + (1 - loading) * done / total); });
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
    tokenize(request.prompt, read_tokenizer(model.text_encoder));
  }
  const std::optional<std::string>& negative = request.guidance.negative_prompt;
  if (!model.text_encoder.empty() && negative && negative->size() >= kPromptTokens) {
    tokenize(*negative, read_tokenizer(model.text_encoder), "negative_prompt");
  }
}

PromptEmbeddings embed_prompts(const VideoRequest& request, const VideoModel& model, const Weights& transformer,
                               WarmText* warm, const std::function<void(double)>& progress,
                               const std::function<void(const std::string&)>& warning) {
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

  const std::string identity =
      encoder_identity(model, transformer.dtype(), request.quantize_text.value_or(Quantization::none));
  if (warm != nullptr && warm->identity != identity) *warm = {.identity = identity};
  const int count = model.guided && uses_negative_prompt(request) ? 2 : 1;
  PromptEmbeddings result;
  const auto embed = [&](const std::string& prompt, int index) {
    if (std::optional<Embeddings> cached = find_cached(identity, prompt)) return std::move(*cached);
    const auto advance = [&](double share) { progress((index + share) / count); };
    advance(0);
    Embeddings made{encode(prompt, model.text_encoder, request.quantize_text, transformer, warm, advance), prompt,
                    version_name(model.version), identity};
    result.encoded = true;
    release_memory(transformer.device());
    try {
      add_to_cache(made);
    } catch (const std::exception& failure) {
      warning(fmt::format("The prompt's embeddings were not cached. {}", as_error(failure).what()));
    }
    return made;
  };
  result.embeddings = embed(request.prompt, 0);
  if (count == 2) result.negative = embed(request.guidance.negative_prompt.value_or(kDefaultNegativePrompt), 1).text;
  return result;
}

}  // namespace kinevox::ltx
