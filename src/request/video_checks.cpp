#include "request/video_checks.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "request/checks.h"
#include "request/cloud.h"
#include "request/refuse_any.h"
#include "request/video_limits.h"

namespace kinevox {
namespace {

constexpr double kStrongestLora = 10;

bool makes_picture(const VideoRequest& request) {
  return !request.retake || request.retake->tracks != Retake::Tracks::sound;
}

bool makes_sound(const VideoRequest& request) {
  return !request.audio && (!request.retake || request.retake->tracks != Retake::Tracks::picture);
}

void check_prompt_size(const char* field, const std::string& prompt) {
  if (prompt.size() <= kMostPromptBytes) return;
  throw refusal(
      field,
      fmt::format("The prompt is longer than {} KiB, far past the text encoder's 1024 tokens.", kMostPromptBytes >> 10),
      "Shorten it.");
}

void check_size(Size size) {
  if (std::min(size.width, size.height) < 1 || std::max(size.width, size.height) > kLongestSide) {
    throw refusal("size", fmt::format("{}x{} is out of range.", size.width, size.height),
                  fmt::format("Use sides from {} to {}.", kSizeGrid, kLongestSide));
  }
  if (size.width % kSizeGrid == 0 && size.height % kSizeGrid == 0) return;
  const auto below = [](int side) { return std::max(kSizeGrid, side / kSizeGrid * kSizeGrid); };
  const auto above = [](int side) { return (side + kSizeGrid - 1) / kSizeGrid * kSizeGrid; };
  const std::string smaller = fmt::format("{}x{}", below(size.width), below(size.height));
  const std::string larger = fmt::format("{}x{}", above(size.width), above(size.height));
  throw refusal("size",
                fmt::format("LTX-2 makes sides that are multiples of {}, and {}x{} is not such a size.", kSizeGrid,
                            size.width, size.height),
                smaller == larger ? fmt::format("Use {}.", smaller) : fmt::format("Use {} or {}.", smaller, larger));
}

// The video autoencoder keeps the first frame, then packs 8 frames into each latent frame.
void check_frames(int frames) {
  check_range<int>("frames", frames, 1, kMostFrames);
  if ((frames - 1) % 8 == 0) return;
  const int below = frames - (frames - 1) % 8;
  throw refusal("frames", fmt::format("LTX-2 makes 8k+1 frames, and {} is not such a count.", frames),
                fmt::format("Use {} or {}.", below, below + 8));
}

void check_picture(const VideoRequest& request) {
  if (request.size && (request.resolution || request.aspect)) {
    throw refusal("size", "A size leaves nothing for a resolution or an aspect to decide.",
                  "Give the one or the others.");
  }
  if (request.size) check_size(*request.size);
  if (request.resolution && std::ranges::count(kResolutions, *request.resolution, &Resolution::name) == 0) {
    throw refusal("resolution", fmt::format("There is no resolution {}p.", *request.resolution),
                  "Use 540p, 720p or 1080p, or give a size.");
  }
  if (request.aspect && std::clamp(request.aspect->value(), 0.25, 4.0) != request.aspect->value()) {
    throw refusal("aspect", "The aspect is out of range.", "Use one from 1:4 to 4:1.");
  }
}

void check_length(const VideoRequest& request) {
  const double fps = request.fps.value_or(kDefaultFps).value();
  check_range<double>("fps", fps, 1, kHighestFps);
  if (request.frames && (request.seconds || request.predict_seconds)) {
    throw refusal("frames", "The length is given both in frames and in seconds.", "Give one.");
  }
  if (request.audio) {  // Which is followed in parts, each padded to the grid.
    const double longest = 60.0 * kLongestSoundMinutes;
    check_range<int>("frames", request.frames, 1, static_cast<int>(longest * fps));
    return check_range("seconds", request.seconds, 0.1, longest);
  }
  if (request.frames) check_frames(*request.frames);
  check_range("seconds", request.seconds, 0.1, std::min(kLongestSeconds, std::floor(kMostFrames / fps)),
              " at this frame rate");
  if (request.frames && (*request.frames - 1) / fps > kLongestSeconds) {
    throw refusal("frames",
                  fmt::format("At this rate, {} frames last over {} seconds.", *request.frames, kLongestSeconds),
                  "Use fewer frames or a higher rate.");
  }
}

void check_footage(const VideoRequest& request) {
  const int edits = request.retake.has_value() + request.extension.has_value() + request.bridge.has_value();
  if (edits == 0) return;
  refuse_any({{"clip", edits > 1}}, "A request is one of a retake, an extension and a bridge.", "Make them in turn.");
  refuse_any(
      {{"size", request.size.has_value()}, {"aspect", request.aspect.has_value()}, {"fps", request.fps.has_value()}},
      "Work on footage keeps the clip's own size and rate.");
  refuse_any({{"image", !request.images.empty()},
              {"audio", request.audio.has_value()},
              {"control", request.control.has_value()}},
             "Work on footage follows the clip, and takes no image, other sound or control video.");
  refuse_any({{"frames", request.frames.has_value()},
              {"seconds", request.predict_seconds || (request.retake && request.seconds)}},
             request.retake ? "A retake keeps the clip's length." : "The length to add must be a number of seconds.");
  if (!request.retake) return;
  const auto& [clip, start, end, tracks] = *request.retake;
  if (!std::isfinite(start) || start < 0) {
    throw refusal("start", fmt::format("{} is not a time in a clip.", start), "Give seconds, from 0.");
  }
  if (!std::isfinite(end) || end <= start) {
    throw refusal("end", fmt::format("The span starts at {} seconds and ends at {}.", start, end),
                  "Give an end after the start.");
  }
}

void check_conditions(const VideoRequest& request) {
  if (request.images.size() > kMostImages) {
    throw refusal("image", fmt::format("There are more than {} images.", kMostImages), "Use fewer.");
  }
  for (const ConditioningImage& image : request.images) {
    check_range<double>("image", image.strength, 0, 1, " as the strength");
  }
  refuse_any({{"seconds", request.predict_seconds && (request.audio || request.control)}},
             "The model cannot choose the length of a clip that follows a sound or a control video.",
             "Give a number of seconds, or none.");
  refuse_any({{"no_sound", !request.sound && (request.audio || kind_of(request) != "video")}},
             "A clip that follows a sound, or is made from footage, keeps its sound.");
  if (request.control) check_range<double>("control_strength", request.control->strength, 0, 1);
}

void check_loras(const VideoRequest& request) {
  if (request.loras.size() > kMostLoras) {
    throw refusal("lora", fmt::format("There are more than {} LoRAs.", kMostLoras), "Use fewer.");
  }
  const auto check = [](const char* field, const Lora& lora) {
    check_range<double>(field, lora.strength, -kStrongestLora, kStrongestLora, " as the strength");
  };
  for (const Lora& lora : request.loras) check("lora", lora);
  if (request.control && request.control->lora) check("control_lora", *request.control->lora);
}

void check_guidance(const VideoRequest& request) {
  const Guidance& guidance = request.guidance;
  check_range("steps", guidance.steps, 2, 200);
  check_range<double>("cfg_scale", guidance.cfg_scale, 1, 30);
  check_range<double>("audio_cfg_scale", guidance.audio_cfg_scale, 1, 30);
  check_range<double>("stg_scale", guidance.stg_scale, 0, 10);
  refuse_any({{"cfg_scale", guidance.cfg_scale && !makes_picture(request)}},
             "The picture is kept as it is, so there is none to guide.");
  refuse_any({{"audio_cfg_scale", guidance.audio_cfg_scale && !makes_sound(request)}},
             "The sound is kept as it is, so there is none to guide.");
  if (!guidance.negative_prompt) return;
  check_prompt_size("negative_prompt", *guidance.negative_prompt);
  refuse_any({{"negative_prompt", !uses_negative_prompt(request)}},
             "A negative prompt does nothing at a CFG scale of 1.", "Leave it out, or raise the scale.");
}

void check_text_options(const VideoRequest& request) {
  refuse_any({{"enhance", request.enhance && request.embeddings},
              {"cloud_embeddings", request.cloud_embeddings && request.embeddings}},
             "The embeddings that are supplied leave no prompt to work on.");
  refuse_any({{"enhance", request.enhance && kind_of(request) != "video"}}, "Only a new clip's prompt is enhanced.");
  refuse_any({{"text_encoder", request.cloud_embeddings && request.text_encoder},
              {"quantize_text", request.cloud_embeddings && request.quantize_text}},
             "With embeddings from the cloud, no text encoder runs here.");
}

}  // namespace

void validate(const VideoRequest& request) {
  const bool needs_none = request.embeddings || (is_for_cloud(request) && kind_of(request) != "video");
  if (is_blank(request.prompt) && !(request.prompt.empty() && needs_none)) {
    throw refusal("prompt", "There is no prompt.", "Describe the clip, or supply a prompt's embeddings.");
  }
  check_prompt_size("prompt", request.prompt);
  check_footage(request);
  if (is_for_cloud(request)) {
    resolve_for_cloud(request);
    return;
  }
  refuse_cloud_options(request);
  check_text_options(request);
  check_picture(request);
  check_length(request);
  check_conditions(request);
  check_loras(request);
  check_guidance(request);
  if (request.embeddings || request.cloud_embeddings) {
    refuse_any(
        {{"text_encoder", request.text_encoder.has_value()}, {"quantize_text", request.quantize_text.has_value()}},
        "No text encoder runs here, since the prompt's embeddings come from elsewhere.");
  }
  check_range<std::int64_t>("memory_limit", request.memory_limit, 1, std::int64_t{1} << 50, " bytes");
}

bool uses_negative_prompt(const VideoRequest& request) {
  return (makes_picture(request) && request.guidance.cfg_scale != 1) ||
         (makes_sound(request) && request.guidance.audio_cfg_scale != 1);
}

VideoQuantization text_quantization_of(const VideoRequest& request, const VideoModel& model) {
  return request.quantize_text ? for_video(*request.quantize_text) : model.text_quantization;
}

void check_model(const VideoRequest& request, const VideoModel& model) {
  const VideoQuantization stored = model.text_quantization;
  refuse_any({{"quantize_text", stored != VideoQuantization::none && text_quantization_of(request, model) != stored}},
             fmt::format("The text encoder's weights are stored with the quantisation {}.", to_string(stored)),
             "Leave the option out, or use the BF16 weights.");
  refuse_any({{"seconds", request.predict_seconds && model.version != LtxVersion::v2_5}},
             fmt::format("{} cannot choose a length from the prompt.", model.name),
             "Give a number of seconds, or use LTX-2.5.");
  if (model.guided) {
    refuse_any(
        {{"embeddings", request.embeddings && uses_negative_prompt(request)},
         {"cloud_embeddings", request.cloud_embeddings && uses_negative_prompt(request)}},
        fmt::format("{} needs the text encoder for its negative prompt, which embeddings do not hold.", model.name),
        "Give the prompt in their place, or use a distilled model.");
    return;
  }
  const Guidance& guidance = request.guidance;
  refuse_any({{"steps", guidance.steps.has_value()},
              {"negative_prompt", guidance.negative_prompt.has_value()},
              {"cfg_scale", guidance.cfg_scale.has_value()},
              {"audio_cfg_scale", guidance.audio_cfg_scale.has_value()},
              {"stg_scale", guidance.stg_scale.has_value()}},
             fmt::format("{} is a distilled model, whose steps are fixed and which takes no guidance.", model.name),
             fmt::format("Leave it out, or use the guided model ltx-{}-dev.",
                         model.version == LtxVersion::v2_3 ? "2.3" : "2.5"));
}

}  // namespace kinevox
