#include "pipelines/ltx/recipe.h"

#include <nlohmann/json.hpp>

#include "pipelines/ltx/embeddings.h"
#include "request/video_words.h"

namespace kinevox::ltx {

std::string recipe(const VideoRequest& request, const std::string& prompt, const VideoModel& model,
                   const VideoResult& result) {
  using Json = nlohmann::ordered_json;
  const VideoFormat& format = result.planned.format;
  Json recipe{
      {"generator", "Kinevox"},       {"model", "ltx-" + version_name(model.version) + (model.guided ? "-dev" : "")},
      {"kind", kind_of(request)},     {"prompt", prompt},
      {"seed", request.seed},         {"width", format.width},
      {"height", format.height},      {"frames", format.frames},
      {"fps", to_string(format.fps)}, {"images", Json::array()}};
  for (const ConditioningImage& image : request.images) {
    recipe["images"].push_back(
        {{"file", image.name.value_or(image.path.filename())}, {"frame", image.frame}, {"strength", image.strength}});
  }
  if (request.audio) recipe["audio"] = true;
  for (const LoraMatch& lora : result.loras)
    recipe["loras"].push_back({{"file", lora.name}, {"strength", lora.strength}});
  if (request.control) {
    recipe["control_type"] = to_string(request.control->type);
    recipe["control_strength"] = request.control->strength;
    if (request.control->one_stage) recipe["control_one_stage"] = true;
  }
  if (request.retake) {
    recipe["start"] = request.retake->start;
    recipe["end"] = request.retake->end;
    recipe["tracks"] = to_string(request.retake->tracks);
  }
  if (request.extension) recipe["at"] = to_string(request.extension->at);
  if (const VideoQuantization held = result.planned.plan.quantization; held != VideoQuantization::none) {
    recipe["quantize"] = to_string(held);
  }
  if (const VideoQuantization held = result.planned.plan.text_quantization; held != VideoQuantization::none) {
    recipe["quantize_text"] = to_string(held);
  }
  const auto add = [&](const char* name, const auto& given) {
    if (given) recipe[name] = *given;
  };
  add("seconds", request.seconds);
  add("resolution", request.resolution);
  add("steps", request.guidance.steps);
  add("negative_prompt", request.guidance.negative_prompt);
  add("cfg_scale", request.guidance.cfg_scale);
  add("audio_cfg_scale", request.guidance.audio_cfg_scale);
  add("stg_scale", request.guidance.stg_scale);
  return recipe.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace kinevox::ltx
