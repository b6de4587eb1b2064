// What the verbs that make a clip or an image ask for.
#pragma once

#include <filesystem>
#include <optional>
#include <variant>
#include <vector>

#include "request/image.h"
#include "request/talk.h"

namespace kinevox {

using VisualRequest = std::variant<VideoRequest, TalkRequest, ImageRequest>;

// Null for an image.
inline const VideoRequest* clip_in(const VisualRequest& request) {
  const auto* talk = std::get_if<TalkRequest>(&request);
  return talk != nullptr ? &talk->video : std::get_if<VideoRequest>(&request);
}

inline std::vector<InputFile> inputs_of(const VisualRequest& request) {
  if (const VideoRequest* clip = clip_in(request)) return input_files(*clip);
  const std::optional<std::filesystem::path>& image = std::get<ImageRequest>(request).image;
  return image ? std::vector<InputFile>{{"image", *image}} : std::vector<InputFile>{};
}

inline std::optional<std::filesystem::path> saved_embeddings(const VisualRequest& request) {
  const VideoRequest* clip = clip_in(request);
  return clip != nullptr ? clip->save_embeddings : std::nullopt;
}

}  // namespace kinevox
