#include "hub/video_parts.h"

#include <algorithm>
#include <array>

#include "hub/catalog.h"

namespace kinevox {
namespace {

using Role = VideoPart::Role;

constexpr std::array<VideoPart, 2> kParts23 = {{
    {Role::checkpoint, kLtx23Repository, "ltx-2.3-22b-distilled-1.1.safetensors", 46'149'345'334},
    {Role::upscaler, kLtx23Repository, "ltx-2.3-spatial-upscaler-x2-1.1.safetensors", 995'743'560},
}};

constexpr std::array<VideoPart, 5> kParts25 = {{
    {Role::transformer, kLtx25Repository, "diffusion_models/ltx-2.5-22b-distilled-transformer-bf16.safetensors",
     42'018'190'584},
    {Role::video_vae, kLtx25Repository, "vae/ltx-2.5-video-vae-conv-bf16.safetensors", 1'452'269'922},
    {Role::audio_vae, kLtx25Repository, "vae/ltx-2.5-audio-vae-bf16.safetensors", 364'866'540},
    {Role::upscaler, kLtx25Repository, "latent_upscale_models/ltx-2.5-latent-spatial-upscaler-x2-bf16-1.0.safetensors",
     995'778'752},
    {Role::duration_head, kLtx25Repository, "model_patches/ltx-2.5-duration-head-bf16.safetensors", 3'843'690},
}};

// The first takes the place of the distilled transformer.
constexpr std::array<VideoPart, 2> kGuided23 = {{
    {Role::checkpoint, kLtx23Repository, "ltx-2.3-22b-dev.safetensors", 46'149'000'000},
    {Role::distilled_lora, kLtx23Repository, "ltx-2.3-22b-distilled-lora-384-1.1.safetensors", 7'600'000'000},
}};

constexpr std::array<VideoPart, 2> kGuided25 = {{
    {Role::transformer, kLtx25Repository, "diffusion_models/ltx-2.5-22b-dev-transformer-bf16.safetensors",
     42'018'190'584},
    {Role::distilled_lora, kLtx25Repository, "loras/ltx-2.5-22b-distilled-lora-450-bf16.safetensors", 8'899'889'568},
}};

constexpr std::array<VideoPart, 3> kSoleParts = {{
    {Role::control_lora, kControlRepository, "ltx-2.3-22b-ic-lora-union-control-ref0.5.safetensors", 654'465'352},
    {Role::depth_model, kDepthRepository, "", 500'000'000, dpt_files},
    {Role::image_model, kImageRepository, "", 33'000'000'000, z_image_files},
}};

constexpr std::int64_t kBesideTransformer = 9'157'305'556;
constexpr VideoPart kRepack = {Role::repack, kRepackRepository, "", 37'987'700'000 + kBesideTransformer, repack_files};
constexpr VideoPart kRepack8 = {Role::repack, kRepack8Repository, "", 20'597'189'549 + kBesideTransformer,
                                repack_files};
constexpr VideoPart kRepack4 = {Role::repack, kRepack4Repository, "", 11'322'002'285 + kBesideTransformer,
                                repack_files};

constexpr VideoPart kGemma3 = {Role::text_encoder, kGemma3Repository, "", 24'400'000'000, gemma3_files};
constexpr VideoPart kPackedGemma3 = {Role::text_encoder, kPackedGemma3Repository, "", 8'062'060'957,
                                     packed_gemma3_files};
constexpr VideoPart kGemma4 = {Role::text_encoder, kLtx25Repository,
                               "text_encoders/gemma4-12b-with-proj-ltx-2.5-bf16.safetensors", 26'263'858'182};

}  // namespace

VideoEdition edition_of(std::string_view repository) {
  if (repository == kRepackRepository) return {.mlx_repack = true};
  if (repository == kRepack8Repository) return {.mlx_repack = true, .quantization = Quantization::eight_bits};
  if (repository == kRepack4Repository) return {.mlx_repack = true, .quantization = Quantization::four_bits};
  return {.version = repository == kLtx25Repository ? LtxVersion::v2_5 : LtxVersion::v2_3};
}

std::vector<VideoPart> video_parts(const VideoEdition& edition) {
  if (edition.mlx_repack) {
    if (edition.quantization == Quantization::none) return {kRepack};
    return {edition.quantization == Quantization::eight_bits ? kRepack8 : kRepack4};
  }
  const bool newer = edition.version == LtxVersion::v2_5;
  auto parts = newer ? std::vector(kParts25.begin(), kParts25.end()) : std::vector(kParts23.begin(), kParts23.end());
  if (edition.guided) {
    const auto& [model, lora] = newer ? kGuided25 : kGuided23;
    parts.front() = model;
    parts.push_back(lora);
  }
  return parts;
}

// The repacks' own runtime uses the 4-bit Gemma with all three, so whoever has one of them is likely to have that.
std::vector<VideoPart> text_encoders(const VideoEdition& edition) {
  if (edition.version == LtxVersion::v2_5) return {kGemma4};
  if (!edition.mlx_repack) return {kGemma3};
  if (edition.quantization == Quantization::none) return {kGemma3, kPackedGemma3};
  return {kPackedGemma3, kGemma3};
}

VideoPart sole_part(std::string_view repository) {
  if (const CatalogEntry* entry = find_in_catalog(repository); entry->kind.variant == ModelKind::Variant::whisper) {
    return {Role::whisper, entry->repository, "", entry->bytes, whisper_files};
  }
  return kSoleParts.at(std::ranges::find(kSoleParts, repository, &VideoPart::repository) - kSoleParts.begin());
}

void set_path(VideoModel& model, const VideoPart& part, const std::filesystem::path& path) {
  if (part.role == Role::checkpoint || part.role == Role::transformer) model.transformer = path;
  if (part.role == Role::checkpoint || part.role == Role::video_vae) model.video_vae = path;
  if (part.role == Role::checkpoint || part.role == Role::audio_vae) model.audio_vae = path;
  if (part.role == Role::repack) {
    model.transformer = path;
    model.video_vae = path.parent_path() / kRepackVideoVae;
    model.audio_vae = path.parent_path() / kRepackAudioVae;
    model.upscaler = path.parent_path() / kRepackUpscaler;
  }
  if (part.role == Role::upscaler) model.upscaler = path;
  if (part.role == Role::duration_head) model.duration_head = path;
  if (part.role == Role::text_projection) model.text_projection = path;
  if (part.role == Role::text_encoder) model.text_encoder = path;
  if (part.role == Role::distilled_lora) model.distilled_lora = path;
  if (part.role == Role::control_lora) model.control_lora = path;
  if (part.role == Role::depth_model) model.depth_model = path;
}

}  // namespace kinevox
