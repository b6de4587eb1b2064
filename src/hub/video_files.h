// Where the parts of LTX or Z-Image are on this machine: in a folder that the user names, in the cache, or among
// another program's models. Nothing here writes, or uses the network.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <vector>

#include "hub/events.h"
#include "hub/names.h"
#include "hub/settings.h"
#include "hub/video_needs.h"
#include "hub/video_parts.h"

namespace kinevox {

// LTX Desktop keeps 2.3 at the top and 2.5 in a folder. The others are ComfyUI's, and include the repository's own.
inline constexpr std::array kModelSubfolders = {
    "",     "ltx-2.5", "checkpoints",           "diffusion_models", "unet", "text_encoders",
    "clip", "vae",     "latent_upscale_models", "model_patches",    "loras"};

// The model of which a folder holds a file. Of two, the one that it lacks less of, or else the distilled one.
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

// Of a model that is no folder of the user's: in the cache, or else among another program's models.
LocatedPart locate_shared(const HubSettings& settings, const HubEvents& events, const VideoPart& part);

struct LocatedVideo {
  VideoEdition edition;
  std::vector<LocatedPart> parts;  // The text encoder is the last, but for those of control.

  bool is_whole() const;
  VideoModel model(const std::string& name) const;  // With paths only if it is whole.
  std::vector<std::filesystem::path> of_other_programs() const;
};

// `model` is any but a speech model, and `needs` matter only to video. A folder must hold the files of the model's own
// repository, and may leave Gemma 3 and the parts for control to be found as for an alias. Another program's copy that
// is unfinished is passed over, with a notice. A GGUF transformer has its other parts looked for around it first.
LocatedVideo locate_video(const HubSettings& given, const HubEvents& events, ModelName model, const VideoNeeds& needs);

// Names the files that the folder `name` lacks and that no download will bring, if there are any.
void check_nothing_lacks(const std::string& name, const LocatedVideo& located);

}  // namespace kinevox
