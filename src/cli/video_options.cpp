#include "cli/video_options.h"

#include "cli/flags.h"
#include "request/video_words.h"

namespace kinevox {
namespace {

void add_input_and_output(CLI::App& video, VideoOptions& options) {
  VideoRequest& request = options.request;
  const Flags flags(video, "Options");
  flags.add("PROMPT", "", "What happens in the clip, and what is heard",
            [&](const std::string& text) { request.prompt = decode_text(text, "The prompt", "prompt"); });
  flags.name("-o,--output", "FILE", "The MP4 to write [video.mp4]", options.output);
  const auto add_images = [&](const std::vector<std::string>& values) {
    for (const std::string& value : values) {
      std::error_code absent;  // A file's own name may look like a frame.
      request.images.push_back(std::filesystem::exists(value, absent) ? ConditioningImage{value} : parse_image(value));
    }
  };
  video
      .add_option_function<std::vector<std::string>>(
          "--image", add_images, "A photo for a frame (0, a number or last), at a strength up to 1; repeatable")
      ->type_name("FILE[@FRAME[:STRENGTH]]")
      ->allow_extra_args(false);
  flags.name("--model", "NAME", "ltx-2.3, ltx-2.5 or a folder [ltx-2.3]", request.model);
  flags.seed(request.seed);
  flags.name("--embeddings", "FILE", "Use saved embeddings, and no text encoder", request.embeddings);
  flags.name("--save-embeddings", "FILE", "Also save the prompt's embeddings", request.save_embeddings);
  video
      .add_flag_callback(
          "--no-metadata", [&] { request.metadata = false; }, "Leave the recipe out of the file")
      ->disable_flag_override();
  video.add_flag("--dry-run", options.dry_run, "Show the size, length and memory plan, and make nothing")
      ->disable_flag_override();
  video.add_flag("--json", options.json, "Report the result, or the error, as JSON")->disable_flag_override();
}

void add_format(CLI::App& video, VideoRequest& request) {
  const Flags flags(video, "Size and length");
  flags.add("--resolution", "NAME", "540p, 720p or 1080p [540p]",
            [&](const std::string& value) { request.resolution = parse_resolution(value); });
  flags.add("--aspect", "W:H", "Such as 9:16 [the first photo's, or 16:9]",
            [&](const std::string& value) { request.aspect = parse_aspect(value); });
  flags.add("--size", "WxH", "Exact sides, multiples of 64",
            [&](const std::string& value) { request.size = parse_size(value); });
  flags.add("--seconds", "X", "About how long; auto lets LTX-2.5 choose [5]", [&](const std::string& value) {
    request.predict_seconds = value == "auto";
    if (!request.predict_seconds) request.seconds = parse_number<double>(value, "seconds");
  });
  flags.number("--frames", "An exact length, 8k+1", request.frames);
  flags.add("--fps", "RATE", "Such as 25, 29.97 or 30000/1001 [24]",
            [&](const std::string& value) { request.fps = parse_fps(value); });
}

void add_hardware(CLI::App& video, VideoOptions& options) {
  VideoRequest& request = options.request;
  const Flags flags(video, "Hardware");
  flags.device_and_engine(request.device, request.engine);
  flags.venue(options.venue);
  add_memory_options(video, request);
}

}  // namespace

void add_memory_options(CLI::App& verb, VideoRequest& request) {
  Flags(verb, "Hardware")
      .add("--memory-limit", "SIZE", "The most to use on that device, such as 12GiB [what is free]",
           [&](const std::string& value) { request.memory_limit = parse_memory_limit(value); });
  verb.add_flag("--allow-low-memory", request.allow_low_memory, "Try even on a Mac with less than 15 GB")
      ->disable_flag_override()
      ->group("Hardware");
}

void add_video_options(CLI::App& video, VideoOptions& options) {
  add_input_and_output(video, options);
  add_format(video, options.request);
  add_hardware(video, options);
}

}  // namespace kinevox
