#include "cli/image.h"

#include <memory>

#include "cli/flags.h"
#include "cli/visual/options.h"
#include "request/checks.h"
#include "request/image_fields.h"
#include "request/video_words.h"

namespace kinevox {
namespace {

constexpr const char* kImageExamples = R"(Examples:
  kinevox image "a fox on a frozen lake, at dawn" -o fox.png
  kinevox image "a lighthouse in a storm" --aspect 16:9 -o storm.jpg --quality 90
  kinevox image "the same, as a watercolour" --image fox.png --strength 0.5)";

struct ImageOptions {
  ImageRequest request{.seed = random_seed()};  // All but its format.
  std::optional<ImageFormat> format;
  RunOptions run;
};

std::optional<ImageFormat> format_of(const std::filesystem::path& output) {
  if (output == "/dev/null") return std::nullopt;
  try {
    return parse_image_format(output.has_extension() ? output.extension().string().substr(1) : "");
  } catch (const Error&) {
    throw refusal("output", fmt::format("'{}' is not the name of an image that Kinevox writes.", output.string()),
                  "End it with .png, .jpg or .webp.");
  }
}

void image(const ImageOptions& options) {
  const std::optional<ImageFormat> named = options.run.output ? format_of(*options.run.output) : std::nullopt;
  if (named && options.format && named != options.format) {
    throw refusal("format", fmt::format("The output's name says {}.", to_string(*named)), "Leave the option out.");
  }
  ImageRequest request = options.request;
  request.format = named.value_or(options.format.value_or(request.format));
  run_visual(request, options.run, fmt::format("image.{}", to_string(request.format)));
}

void add_options(CLI::App& verb, ImageOptions& options) {
  ImageRequest& request = options.request;
  const Flags flags(verb, "Options");
  add_prompt_argument(verb, request.prompt, "What the image shows");
  flags.name("--image", "FILE", "A picture to start from", request.image);
  flags.number("--strength", "How far to leave that picture, up to 1 [0.6]", request.strength);
  flags.name("--model", "NAME", "z-image-turbo or a folder [z-image-turbo]", request.model);
  flags.number("--steps", "Denoising steps [8]", request.steps);
  flags.seed(request.seed);
  flags.no_metadata(request.metadata);

  const Flags shape(verb, "Size and format");
  shape.parsed("--aspect", "W:H", "Such as 16:9 [the picture's, or 1:1]", request.aspect, parse_aspect);
  shape.parsed("--size", "WxH", "Exact sides, multiples of 16 [the picture's, or 1024x1024]", request.size, parse_size);
  shape.parsed("--format", "NAME", "png, jpeg or webp [by extension]", options.format, parse_image_format);
  shape.number("--quality", "Of JPEG and WebP, from 1 to 100", request.quality);

  const Flags hardware(verb, "Hardware");
  hardware.device_and_engine(request.device, request.engine);
  hardware.memory_limit(request.memory_limit);
  add_run_options(verb, options.run, "The .png, .jpg or .webp to write [image.png]");
}

}  // namespace

void add_image(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("image", "Make a still image from a prompt, or from a picture");
  const auto options = std::make_shared<ImageOptions>();
  add_options(verb, *options);
  verb.footer(kImageExamples);
  verb.callback([options] { image(*options); });
}

}  // namespace kinevox
