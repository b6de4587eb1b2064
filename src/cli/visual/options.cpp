#include "cli/visual/options.h"

#include "cli/flags.h"
#include "request/cloud.h"
#include "request/video_words.h"

namespace kinevox {
namespace {

// A file's own name may look as if it had a frame or a strength.
bool exists(const std::string& value) {
  std::error_code absent;
  return std::filesystem::exists(value, absent);
}

void add_guidance(CLI::App& verb, Guidance& guidance) {
  const Flags flags(verb, "Guidance (only for ltx-2.3-dev and ltx-2.5-dev)");
  flags.number("--steps", "Denoising steps [30]", guidance.steps);
  flags.words("--negative-prompt", "TEXT", "What to steer away from [common flaws]", guidance.negative_prompt);
  flags.number("--cfg-scale", "How closely the picture follows the prompt; 1 is off [3]", guidance.cfg_scale);
  flags.number("--audio-cfg-scale", "The same for the sound [7]", guidance.audio_cfg_scale);
  flags.number("--stg-scale", "How much to favour coherent motion; 0 is off [1]", guidance.stg_scale);
}

}  // namespace

void add_run_options(CLI::App& verb, RunOptions& options, const char* output_help) {
  const Flags flags(verb, "Options");
  flags.name("-o,--output", "FILE", output_help, options.output);
  flags.set("--dry-run", "Show the size and the memory plan, and make nothing", options.dry_run, true);
  flags.set("--json", "Report the result, or the error, as JSON", options.json, true);
  Flags(verb, "Hardware").venue(options.venue);
}

void add_prompt_argument(CLI::App& verb, std::string& prompt, const char* help) {
  Flags(verb, "Options").prompt("PROMPT", help, prompt);
  Flags(verb, /*heading=*/"").prompt("--prompt", help, prompt);
}

void add_clip_options(CLI::App& verb, VideoRequest& request) {
  const Flags flags(verb, "Options");
  flags.name("--model", "NAME", "ltx-2.3, ltx-2.5, either with -dev, a folder or a .gguf file [ltx-2.3]",
             request.model);
  flags.name("--text-encoder", "PATH", "Gemma's .gguf file or folder, in the place of the model's own",
             request.text_encoder);
  flags.each("--lora", "FILE[:STRENGTH]", "A LoRA to apply; repeatable",
             [&](const std::string& value) { request.loras.push_back(lora_named(value, "lora")); });
  flags.seed(request.seed);
  flags.no_metadata(request.metadata);
  add_guidance(verb, request.guidance);
  Flags(verb, kCloudHeading)
      .set("--cloud-embeddings", "Make the clip here, with the prompt encoded there", request.cloud_embeddings, true);
  Flags(verb, "Hardware").device_and_engine(request.device, request.engine);
  add_memory_options(verb, request);
  Flags(verb, "Hardware")
      .parsed("--quantize", "FORM", "Hold the transformer in fp8, or in 8 or 4 bits [as stored]", request.quantize,
              parse_video_quantization);
  Flags(verb, "Hardware")
      .parsed("--quantize-text", "BITS", "Hold the text encoder in 8 or 4 bits [as stored]", request.quantize_text,
              parse_text_quantization);
}

void add_scene_options(CLI::App& verb, VideoRequest& request, const char* image_help) {
  Flags(verb, "Options").each("--image", "FILE[@FRAME[:STRENGTH]]", image_help, [&](const std::string& value) {
    request.images.push_back(exists(value) ? ConditioningImage{value} : parse_image(value));
  });
  const Flags flags(verb, "Size and length");
  flags.parsed("--resolution", "NAME", "540p, 720p or 1080p [540p]", request.resolution, parse_resolution);
  flags.parsed("--aspect", "W:H", "Such as 9:16 [the first photo's, or 16:9]", request.aspect, parse_aspect);
  flags.parsed("--size", "WxH", "Exact sides, multiples of 64", request.size, parse_size);
  flags.parsed("--fps", "RATE", "Such as 25, 29.97 or 30000/1001 [24]", request.fps, parse_fps);
}

void add_memory_options(CLI::App& verb, VideoRequest& request) {
  const Flags flags(verb, "Hardware");
  flags.memory_limit(request.memory_limit);
  flags.set("--allow-low-memory", "Try even on a Mac with less than 15 GB", request.allow_low_memory, true);
}

void check_seed(const CLI::App& verb, const VideoRequest& request) {
  if (is_for_cloud(request) && verb.count("--seed") > 0) throw cloud_takes_no_seed();
}

Lora lora_named(const std::string& value, const char* field) {
  return exists(value) ? Lora{value} : parse_lora(value, field);
}

}  // namespace kinevox
