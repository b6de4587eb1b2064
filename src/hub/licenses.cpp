#include "hub/licenses.h"

#include <fmt/core.h>

#include "hub/vibevoice.h"
#include "hub/video_parts.h"

namespace kinevox {
namespace {

using enum ModelKind::Variant;

constexpr const char* kLtxLicense = "LTX-2 Community License";
constexpr const char* kLtxTerms =
    "a business with revenue of USD 10 million or more, or a product that competes with Lightricks', needs a "
    "commercial licence, and what you make must be declared as machine-made";
constexpr const char* kGemmaTerms =
    "Gemma 3, the text encoder, is under Google's Gemma Terms of Use: https://ai.google.dev/gemma/terms";

std::string page_of(std::string_view repository) { return fmt::format("https://huggingface.co/{}", repository); }

License published(ModelKind::Variant variant, std::string_view repository) {
  if (variant == piper) {
    return {"Differs by voice", page_of(repository), "Some voices forbid commercial use. Read this one's MODEL_CARD."};
  }
  if (variant == vibevoice) return {"MIT", page_of(repository), kVibeVoiceTerms};
  if (repository == "openai/whisper-large-v3-turbo") return {"MIT", page_of(repository)};
  if (variant != video && repository != kControlRepository) return {"Apache-2.0", page_of(repository)};
  License ltx{kLtxLicense, page_of(repository), fmt::format("It is not an open-source licence: {}.", kLtxTerms)};
  if (variant == video && repository != kLtx25Repository) ltx.note += fmt::format(" In LTX-2.3, {}", kGemmaTerms);
  return ltx;
}

}  // namespace

License license_of(ModelKind kind, std::string_view repository) {
  if (repository == kVoiceRepository || find_in_catalog(repository) != nullptr) {
    return published(kind.variant, repository);
  }
  for (const CatalogEntry& entry : catalog()) {
    if (entry.kind.variant != kind.variant) continue;
    License license = published(kind.variant, entry.repository);
    license.note = fmt::format("This is the licence of {}, and this copy may have terms of its own.{}{}",
                               entry.repository, license.note.empty() ? "" : " ", license.note);
    return license;
  }
  throw std::logic_error("the catalog has no model of this kind");
}

std::string terms_of(std::string_view repository) {
  if (repository == kGemma3Repository || repository == kPackedGemma3Repository) return kGemmaTerms;
  const License license = license_of(find_in_catalog(repository)->kind, repository);
  if (license.name != kLtxLicense) {
    return fmt::format("The weights of {} are under the {} licence. Read it at {}", repository, license.name,
                       license.url);
  }
  return fmt::format(
      "The weights of {} are under Lightricks' {}, which is not an open-source licence. Among its terms: {}. Read it "
      "at {}",
      repository, kLtxLicense, kLtxTerms, license.url);
}

}  // namespace kinevox
