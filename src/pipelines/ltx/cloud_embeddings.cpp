#include "pipelines/ltx/cloud_embeddings.h"

#include <fmt/ranges.h>

#include "base/files.h"
#include "models/ltx/text/connector.h"
#include "models/ltx/transformer/config.h"
#include "pipelines/ltx/embeddings.h"
#include "pipelines/ltx/files.h"
#include "tensor/ops.h"
#include "weights/pickled_tensor.h"

namespace kinevox::ltx {
namespace {

Error unusable(std::string_view problem) {
  return Error({.code = ErrorCode::generation_failed,
                .field = "cloud_embeddings",
                .cause = fmt::format("The LTX cloud's embeddings cannot be used: {}.", problem),
                .remedy = "Try again, or encode the prompt on this machine."});
}

Tensor read_answer(const std::filesystem::path& file) {
  try {
    return cast(first_pickled_tensor(read_file(file), "its answer"), DType::f32);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_model) throw;
    const std::string& cause = error.details().cause;  // It ends with a remedy that is for a model's file.
    throw unusable(cause.substr(0, cause.rfind(';')));
  }
}

}  // namespace

// The answer is [1, tokens, the picture's channels and then the sound's], after the connectors.
void import_embeddings(const ImportEmbeddingsOrder& order, int output) {
  const TransformerConfig config = read_transformer_config(open_part_files(order.model, kHost).transformer);
  const std::int64_t video = config.video.width, both = video + config.audio.width;
  const Tensor answer = read_answer(order.pickle);
  if (const Shape needed = {1, kPromptTokens, both}; answer.shape() != needed) {
    throw unusable(fmt::format("their shape is [{}], and this model needs [{}]", fmt::join(answer.shape(), ", "),
                               fmt::join(needed, ", ")));
  }
  if (!all_finite(answer)) throw unusable("some of their values are not finite");
  const Tensor tokens = reshape(answer, {kPromptTokens, both});
  write_embeddings({.text = {slice(tokens, 1, 0, video), slice(tokens, 1, video, both)},
                    .prompt = order.prompt,
                    .version = version_name(order.model.version),
                    .encoder = "cloud"},
                   output, "the prompt's embeddings");
}

}  // namespace kinevox::ltx
