// What a model's name refers to.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "hub/catalog.h"
#include "hub/video_parts.h"

namespace kinevox {

struct ModelName {
  enum class Type { voice_file, folder, voice, repository, codec, video, video_folder };

  Type type;
  std::string name;                     // A path as it was given, a voice's name or a hub id.
  const CatalogEntry* entry = nullptr;  // If the catalog has it.
  VideoEdition edition;                 // Of a video model. A folder's quantization is known only once it is located.

  bool is_video() const { return type == Type::video || type == Type::video_folder; }
};

// A path that holds a model comes first, as it does in other clients of the hub. Takes no request, so a voice or a hub
// id may not exist; any other name that leads nowhere is an Error.
ModelName parse_model_name(const std::string& name);

// The same for a name that must be a video model's.
ModelName parse_video_name(const std::string& name);

// The same with no regard to paths. Nothing unless it is an alias, or has the form of a voice's name or a hub id.
std::optional<ModelName> parse_hub_name(const std::string& name);

// The video models of the catalog, in its order.
std::vector<ModelName> video_catalog();

// The error for a name that is neither.
Error unknown_model(const std::string& name);

}  // namespace kinevox
