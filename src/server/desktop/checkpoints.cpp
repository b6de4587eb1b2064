#include "server/desktop/checkpoints.h"

#include <algorithm>
#include <array>

#include "base/wording.h"
#include "hub/single_parts.h"
#include "request/checks.h"

namespace kinevox::desktop {
namespace {

constexpr std::string_view k23 = "ltx-2.3", k25 = "ltx-2.5";

constexpr auto kCheckpoints = std::to_array<Checkpoint>({
    {"ltx-2.3-22b-distilled", "LTX-2.3, first release", "base", "", "ltx-2.3-22b-distilled.safetensors",
     43'000'000'000},
    {"ltx-2.3-22b-distilled-1.1", "LTX-2.3", "base", k23, "ltx-2.3-22b-distilled-1.1.safetensors"},
    {"ltx-2.3-spatial-upscaler-x2-1.0", "LTX-2.3's upscaler, first release", "upscaler", "",
     "ltx-2.3-spatial-upscaler-x2-1.0.safetensors", 995'743'504},
    {"ltx-2.3-spatial-upscaler-x2-1.1", "LTX-2.3's upscaler", "upscaler", k23,
     "ltx-2.3-spatial-upscaler-x2-1.1.safetensors"},
    {kControlId, "The IC-LoRA for edges and depth", "support", kControlModel,
     "ltx-2.3-22b-ic-lora-union-control-ref0.5.safetensors"},
    {"ltx-2.5-22b-distilled", "LTX-2.5", "base", k25, "ltx-2.5-22b-distilled-transformer-bf16.safetensors"},
    {"ltx-2.5-spatial-upscaler-x2-1.0", "LTX-2.5's upscaler", "upscaler", k25,
     "ltx-2.5-latent-spatial-upscaler-x2-bf16-1.0.safetensors"},
    {"ltx-2.5-video-vae", "LTX-2.5's diffusion decoder", "vae", "", "ltx-2.5-video-vae-bf16.safetensors",
     1'470'000'000},
    {"ltx-2.5-video-vae-conv", "LTX-2.5's video autoencoder", "vae", k25, "ltx-2.5-video-vae-conv-bf16.safetensors"},
    {"ltx-2.5-audio-vae", "LTX-2.5's audio autoencoder", "vae", k25, "ltx-2.5-audio-vae-bf16.safetensors"},
    {"ltx-2.5-duration-head", "LTX-2.5's predictor of length", "support", k25,
     "ltx-2.5-duration-head-bf16.safetensors"},
    {kDepthId, "DPT, for depth", "support", kDepthModel, "dpt-hybrid-midas"},
    {"yolox-l-torchscript", "YOLOX, for finding people", "support", "", "yolox_l.torchscript.pt", 217'697'649},
    {"dw-ll-ucoco-384-bs5", "DWPose, for poses", "support", "", "dw-ll_ucoco_384_bs5.torchscript.pt", 135'059'124},
    {kGemma3Id, "Gemma 3, for prompts", "text_encoder", k23, kGemma3Id},
    {"gemma4-12b-with-proj-ltx-2.5", "Gemma 4, for LTX-2.5's prompts", "text_encoder", k25,
     "gemma4-12b-with-proj-ltx-2.5-bf16.safetensors"},
    {"gemma-4-e2b-it", "Gemma 4 E2B, for enhancing prompts", "support", "", "gemma-4-E2B-it", 10'278'849'571},
    {kImageId, "Z-Image-Turbo", "image", kImageModel, "Z-Image-Turbo"},
});

}  // namespace

VideoPart Checkpoint::part() const { return official_part(std::string(file)); }

std::span<const Checkpoint> checkpoints() { return kCheckpoints; }

const Checkpoint& checkpoint(std::string_view id) {
  const auto* found = std::ranges::find(kCheckpoints, id, &Checkpoint::id);
  if (found != kCheckpoints.end()) return *found;
  throw refusal("cp_ids", fmt::format("There is no checkpoint called '{}'.", printable(id)),
                "Use an id from a recommendation.");
}

Checkpoints read_checkpoints(Fields& fields) {
  Checkpoints named;
  for (const std::string& id : strings_of(fields, "cp_ids")) named.push_back(&checkpoint(id));
  std::ranges::sort(named);
  named.erase(std::unique(named.begin(), named.end()), named.end());
  return named;
}

LocatedPart locate(const Checkpoint& checkpoint, const Backend& backend) {
  if (checkpoint.is_used()) return locate_shared(backend.services.settings.hub, {}, checkpoint.part());
  for (const char* subfolder : {"", "ltx-2.5"}) {
    const std::filesystem::path path = backend.preferences.read().models_folder / subfolder / checkpoint.file;
    if (std::error_code absent; std::filesystem::exists(path, absent)) {
      return {.source = LocatedPart::Source::other_program, .path = path};
    }
  }
  return {};
}

Json ids_of(const Checkpoints& checkpoints) {
  Json ids = Json::array();
  for (const Checkpoint* each : checkpoints) ids.push_back(each->id);
  return ids;
}

}  // namespace kinevox::desktop
