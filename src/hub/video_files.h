// Where the parts of an LTX model are on this machine: in a folder that the user names, in the cache, or among another
// program's models. Nothing here writes, or uses the network.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "hub/events.h"
#include "hub/names.h"
#include "hub/settings.h"
#include "hub/video_parts.h"

namespace kinevox {

// The model of which a folder holds a file. Of two, the one that it lacks less of.
std::optional<VideoEdition> video_edition_in(const std::filesystem::path& folder);

struct LocatedPart {
  enum class Source {
    named_folder,
    other_program,
    cache,
    hub,      // It has to be fetched.
    lacking,  // The named folder should have it.
  };

  VideoPart part;
  Source source = Source::hub;
  std::filesystem::path path;  // As set_path takes it. Of what is lacking, the file that should be there.
};

struct LocatedVideo {
  VideoEdition edition;
  std::vector<LocatedPart> parts;  // The text encoder last.

  bool is_whole() const;
  std::vector<std::filesystem::path> of_other_programs() const;
};

// `model` is a video model or its folder. A folder must hold the files of the model's own repository, and may leave
// Gemma 3 to be found as for an alias. Another program's copy that is unfinished is passed over, with a notice.
LocatedVideo locate_video(const HubSettings& settings, const HubEvents& events, const ModelName& model,
                          bool text_encoder);

// Names the files that the folder `name` lacks and that no download will bring, if there are any.
void check_nothing_lacks(const std::string& name, const LocatedVideo& located);

}  // namespace kinevox
