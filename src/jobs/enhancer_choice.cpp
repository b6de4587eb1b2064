#include "jobs/enhancer_choice.h"

#include "base/error.h"

namespace kinevox {

VideoModel find_enhancer(const Models& models, const std::optional<std::string>& preferred) {
  std::vector<std::string> names;
  if (preferred) names.push_back(*preferred);
  for (const ListedModel& listed : models.list()) {
    if (listed.kind.variant == ModelKind::Variant::video) names.push_back(listed.name);
  }
  for (const std::string& name : names) {
    try {
      VideoModel model = models.find_video(name, {});
      if (model.version == LtxVersion::v2_3 && !model.text_encoder.empty()) return model;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::model_not_found) throw;
    }
  }
  throw Error({.code = ErrorCode::model_not_found,
               .field = "enhance",
               .cause = "Prompts are enhanced by Gemma 3, the text encoder of LTX-2.3, which is not on this machine.",
               .remedy = "Run `kinevox pull ltx-2.3`, or leave the prompt as it is."});
}

}  // namespace kinevox
