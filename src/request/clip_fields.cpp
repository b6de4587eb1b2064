#include "request/clip_fields.h"

#include "request/cloud.h"
#include "request/common_fields.h"
#include "request/video_words.h"

namespace kinevox {
namespace {

ConditioningImage read_image(Fields& item, const PathOfUpload& path_of) {
  ConditioningImage image;
  if (const auto word = item.word("image")) {
    image = parse_image(*word);
  } else {
    image = {.path = item.require<std::string>("file"),
             .frame = item.word("frame", parse_frame).value_or(image.frame),
             .strength = item.get<double>("strength").value_or(image.strength),
             .name = item.word("name")};
  }
  item.finish();
  image.path = find_upload("image", image.path.string(), path_of);
  return image;
}

}  // namespace

Lora read_lora(Fields& item, const char* field, const PathOfUpload& path_of) {
  Lora lora;
  if (const auto word = item.word(field)) {
    lora = parse_lora(*word, field);
  } else {
    lora = {.path = item.require<std::string>("file"),
            .strength = item.get<double>("strength").value_or(lora.strength),
            .name = item.word("name")};
  }
  item.finish();
  lora.path = find_upload(field, lora.path.string(), path_of);
  return lora;
}

VideoRequest read_clip_fields(Fields& fields, const PathOfUpload& path_of) {
  VideoRequest request{.prompt = fields.get<std::string>("prompt").value_or("")};
  read_common_fields(fields, request);
  if (is_for_cloud(request) && fields.get<std::uint64_t>("seed")) throw cloud_takes_no_seed();
  request.cloud_embeddings = fields.get<bool>("cloud_embeddings").value_or(false);
  for (Fields& item : fields.items("lora", kMostLoras)) request.loras.push_back(read_lora(item, "lora", path_of));
  request.guidance = {.steps = fields.get<int>("steps"),
                      .negative_prompt = fields.get<std::string>("negative_prompt"),
                      .cfg_scale = fields.get<double>("cfg_scale"),
                      .audio_cfg_scale = fields.get<double>("audio_cfg_scale"),
                      .stg_scale = fields.get<double>("stg_scale")};
  request.resolution = fields.word("resolution", parse_resolution);
  request.metadata = fields.on_by_default("metadata");
  request.quantize = fields.word("quantize", parse_video_quantization);
  request.quantize_text = fields.word("quantize_text", parse_text_quantization);
  request.memory_limit = fields.word("memory_limit", parse_memory_limit);
  request.allow_low_memory = fields.get<bool>("allow_low_memory").value_or(false);
  return request;
}

void read_scene_fields(Fields& fields, const PathOfUpload& path_of, VideoRequest& request) {
  for (Fields& item : fields.items("image", kMostImages)) request.images.push_back(read_image(item, path_of));
  request.audio = read_upload(fields, "audio", path_of);
  request.aspect = fields.word("aspect", parse_aspect);
  request.size = fields.word("size", parse_size);
  request.fps = fields.word("fps", parse_fps);
}

}  // namespace kinevox
