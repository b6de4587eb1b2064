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
  enum class Type {
    voice_file,
    folder,
    voice,
    repository,
    codec,
    video,
    video_folder,
    image,
    image_folder,
    control,
    whisper,
    whisper_folder
  };

  Type type;
  std::string name;                     // A path as it was given, a voice's name, a hub id or a guided model's alias.
  const CatalogEntry* entry = nullptr;  // If the catalog has it.
  VideoEdition edition;                 // Of a video model. A folder's quantization is known only once it is located.

  bool is_video() const { return type == Type::video || type == Type::video_folder; }
  bool is_image() const { return type == Type::image || type == Type::image_folder; }
  bool is_whisper() const { return type == Type::whisper || type == Type::whisper_folder; }
  bool is_speech() const { return type < Type::video; }

  // Of any but a speech model: those that every request needs, but for a text encoder.
  std::vector<VideoPart> parts() const;
};

// A path that holds a model comes first, as it does in other clients of the hub. Takes no request, so a voice or a hub
// id may not exist; any other name that leads nowhere is an Error.
ModelName parse_model_name(const std::string& name);

// The same for a name that must be a speech model's, a video model's, an image model's or Whisper's.
ModelName parse_speech_name(const std::string& name);
ModelName parse_video_name(const std::string& name);
ModelName parse_image_name(const std::string& name);
ModelName parse_whisper_name(const std::string& name);

// The same with no regard to paths. Nothing unless it is an alias, or has the form of a voice's name or a hub id.
std::optional<ModelName> parse_hub_name(const std::string& name);

// The video models of the catalog, in its order.
std::vector<ModelName> video_catalog();

// The error for a name that is neither.
Error unknown_model(const std::string& name);

}  // namespace kinevox
