#include "cli/video.h"

#include <memory>

#include "cli/flags.h"
#include "cli/visual/options.h"
#include "request/checks.h"
#include "request/video_words.h"

namespace kinevox {
namespace {

constexpr const char* kVideoExamples = R"(Examples:
  kinevox video "a fox crossing a frozen lake" -o fox.mp4
  kinevox video "she turns and smiles" --image portrait.jpg --resolution 720p
  kinevox video "day turns to night" --image day.jpg --image night.jpg@last
  kinevox video "a drummer on a roof" --audio drums.wav --lora film.safetensors:0.8
  kinevox video "a robot dances" --control dance.mp4 --control-type depth
  kinevox video "a fox at dawn" --enhance
  kinevox video "a fox at dawn" --engine cloud --model ltx-2.3-pro --resolution 2160p
  kinevox video "rain on a window" --aspect 9:16 --seconds 8 --dry-run)";

struct VideoOptions {
  VideoRequest request{.seed = random_seed()};  // All but its control.
  Control control;
  RunOptions run;
};

void add_control(CLI::App& verb, Control& control) {
  const Flags flags(verb, "Control");
  flags.name("--control", "FILE", "A video whose structure the clip follows", control.video);
  flags.parsed("--control-type", "NAME", "canny or depth to derive that from footage, or as_given [as_given]",
               control.type, parse_control_type);
  flags.add("--control-strength", "X", "How closely to follow it, up to 1 [1]",
            [&](const std::string& value) { control.strength = parse_number<double>(value, "control_strength"); });
  flags.add("--control-lora", "FILE[:STRENGTH]", "The IC-LoRA [Lightricks' union control]",
            [&](const std::string& value) { control.lora = lora_named(value, "control_lora"); });
  flags.set("--control-one-stage", "Denoise once, at the full size, with the IC-LoRA in force to the end",
            control.one_stage, true);
}

void add_options(CLI::App& verb, VideoOptions& options) {
  VideoRequest& request = options.request;
  const Flags flags(verb, "Options");
  add_prompt_argument(verb, request.prompt, "What happens in the clip, and what is heard");
  add_scene_options(verb, request, "A photo for a frame (0, a number or last), at a strength up to 1; repeatable");
  flags.name("--audio", "FILE", "The clip's sound, which the picture follows", request.audio);
  add_control(verb, options.control);
  add_clip_options(verb, request);
  flags.set("--no-sound", "Make a clip with no sound", request.sound, false);
  flags.set("--enhance", "First have Gemma 3 rewrite the prompt in detail", request.enhance, true);
  flags.name("--embeddings", "FILE", "Use saved embeddings, and no text encoder", request.embeddings);
  flags.name("--save-embeddings", "FILE", "Also save the prompt's embeddings", request.save_embeddings);
  add_run_options(verb, options.run, "The MP4 to write [video.mp4]");

  const Flags cloud(verb, kCloudHeading);
  cloud.name("--camera-motion", "NAME", "For a Pro model, such as dolly_in, jib_up or static", request.camera_motion);

  const Flags length(verb, "Size and length");
  length.add("--seconds", "X", "About how long; auto lets LTX-2.5 choose [the sound's or control's, or 5]",
             [&](const std::string& value) { set_seconds(request, value); });
  length.number("--frames", "An exact length, 8k+1", request.frames);
}

void video(const CLI::App& verb, const VideoOptions& options) {
  VideoRequest request = options.request;
  if (verb.count("--control") > 0) {
    request.control = options.control;
  } else if (const auto field =
                 first_given(verb, {"--control-type", "--control-strength", "--control-lora", "--control-one-stage"})) {
    throw refusal(*field, "There is no control video for this to apply to.", "Give --control too.");
  }
  check_seed(verb, request);
  run_visual(request, options.run, "video.mp4");
}

}  // namespace

void add_video(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("video", "Make a clip with sound from a prompt, a photo or a recording");
  const auto options = std::make_shared<VideoOptions>();
  add_options(verb, *options);
  verb.footer(kVideoExamples);
  verb.callback([&verb, options] { video(verb, *options); });
}

}  // namespace kinevox
