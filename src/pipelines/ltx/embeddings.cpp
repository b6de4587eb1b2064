#include "pipelines/ltx/embeddings.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "models/ltx/text/connector.h"
#include "tensor/ops.h"
#include "weights/safetensors.h"

namespace kinevox::ltx {
namespace {

template <class T>
std::string_view bytes_of(const T* values, std::size_t count) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

std::optional<Embeddings> parse(const WeightSource& source) {
  const auto prompt = source.metadata("prompt");
  const auto version = source.metadata("ltx_version");
  const auto encoder = source.metadata("encoder");
  if (!prompt || !version || !encoder) return std::nullopt;
  for (const char* name : {"video", "audio"}) {
    const std::optional<Shape> shape = source.shape(name);
    if (!shape || shape->size() != 2 || shape->front() != kPromptTokens) return std::nullopt;
    if (source.read(name).dtype() != DType::f32 || !all_finite(source.read(name))) return std::nullopt;
  }
  // Copies, since the file may be replaced while they are in use.
  return Embeddings{{compact(source.read("video")), compact(source.read("audio"))}, *prompt, *version, *encoder};
}

}  // namespace

std::string version_name(LtxVersion version) { return version == LtxVersion::v2_3 ? "2.3" : "2.5"; }

Embeddings read_embeddings(const std::filesystem::path& file) {
  try {
    if (std::optional<Embeddings> embeddings = parse(*open_safetensors(file))) return *embeddings;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_model) throw;
  }
  throw Error({.code = ErrorCode::invalid_request,
               .field = "embeddings",
               .cause = fmt::format("{} {}.", file.string(),
                                    std::filesystem::exists(file) ? "is damaged, or does not hold a prompt's embeddings"
                                                                  : "does not exist"),
               .remedy = "Give a file of embeddings that Kinevox has saved."});
}

void write_embeddings(const Embeddings& embeddings, int fd, const std::string& name) {
  const std::vector<float> video = to_floats(embeddings.text.video);
  const std::vector<float> audio = to_floats(embeddings.text.audio);
  const auto entry = [](const Tensor& tensor, std::size_t first, std::size_t count) -> nlohmann::json {
    return {{"dtype", "F32"},
            {"shape", tensor.shape()},
            {"data_offsets", {first * sizeof(float), (first + count) * sizeof(float)}}};
  };
  const nlohmann::json description = {
      {"__metadata__",
       {{"prompt", embeddings.prompt}, {"ltx_version", embeddings.version}, {"encoder", embeddings.encoder}}},
      {"video", entry(embeddings.text.video, 0, video.size())},
      {"audio", entry(embeddings.text.audio, video.size(), audio.size())}};
  std::string header = description.dump();
  header.resize((header.size() + 7) / 8 * 8, ' ');
  const std::uint64_t length = header.size();
  for (const std::string_view part : {bytes_of(&length, 1), std::string_view(header),
                                      bytes_of(video.data(), video.size()), bytes_of(audio.data(), audio.size())}) {
    write_all(fd, part, name);
  }
}

}  // namespace kinevox::ltx
