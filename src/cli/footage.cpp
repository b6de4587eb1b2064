#include "cli/footage.h"

#include <memory>

#include "cli/flags.h"
#include "cli/visual/options.h"
#include "request/checks.h"
#include "request/video_words.h"

namespace kinevox {
namespace {

constexpr const char* kRetakeExamples = R"(Examples:
  kinevox retake party.mov --start 2 --end 4.5 --prompt "she blows out the candles"
  kinevox retake talk.mp4 --start 1:02 --end 1:05 --tracks sound --prompt "a quiet room" -o fixed.mp4)";

constexpr const char* kExtendExamples = R"(Examples:
  kinevox extend fox.mp4 --seconds 4 --prompt "the fox reaches the shore"
  kinevox extend fox.mp4 --at start --seconds 2 --prompt "an empty frozen lake" -o longer.mp4)";

constexpr const char* kBridgeExamples = R"(Examples:
  kinevox bridge day.mp4 night.mp4 --seconds 3 --prompt "the sun sets" -o dusk.mp4)";

struct FootageOptions {
  VideoRequest request{.seed = random_seed()};
  RunOptions run;
};

// "party-retake.mp4", in the current folder.
std::string named_after(const std::filesystem::path& clip, const char* suffix) {
  constexpr std::size_t kLongestStem = 200;  // A name has 255 bytes, and may yet get a number.
  const std::string stem = clip.stem().string();
  return fmt::format("{}-{}.mp4", stem.empty() || stem.size() > kLongestStem ? "clip" : stem, suffix);
}

// CLI11's own refusal would name no field.
void require(const CLI::App& verb, std::string_view option, const char* field, const char* what) {
  if (verb.count(std::string(option)) > 0) return;
  throw refusal(field, fmt::format("{} is needed.", option.starts_with('-') ? "This option" : option),
                fmt::format("Give {}.", what));
}

void add_shared_options(CLI::App& verb, FootageOptions& options, const char* output_help) {
  VideoRequest& request = options.request;
  const Flags flags(verb, "Options");
  flags.prompt("--prompt", "What happens in the new part, and what is heard", request.prompt);
  flags.parsed("--resolution", "NAME", "The most that the model works at: 540p, 720p or 1080p", request.resolution,
               parse_resolution);
  add_clip_options(verb, request);
  add_run_options(verb, options.run, output_help);
}

void run(const CLI::App& verb, const FootageOptions& options, const std::string& default_name) {
  require(verb, "CLIP", "clip", "the file of a clip");
  if (options.request.bridge) require(verb, "NEXT_CLIP", "next_clip", "the file of the clip to lead into");
  if (options.request.retake) {
    require(verb, "--start", "start", "the time at which the span starts, such as 2.5 or 1:02.5");
    require(verb, "--end", "end", "the time at which the span ends, such as 4 or 1:04");
  }
  require(verb, "--prompt", "prompt", "what happens in the new part, in quotes");
  check_seed(verb, options.request);
  run_visual(options.request, options.run, default_name);
}

}  // namespace

void add_retake(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("retake", "Make a span of a clip anew, and keep the rest as it is");
  const auto options = std::make_shared<FootageOptions>();
  Retake& retake = options->request.retake.emplace();
  const Flags flags(verb, "Options");
  flags.name("CLIP", "", "Any video file", retake.clip);
  flags.time("--start", "Where the span starts, in seconds or as M:SS.s", retake.start);
  flags.time("--end", "Where it ends", retake.end);
  flags.parsed("--tracks", "NAME", "What to make anew: both, picture or sound [both]", retake.tracks, parse_tracks);
  add_shared_options(verb, *options, "The MP4 to write [CLIP-retake.mp4]");
  verb.footer(kRetakeExamples);
  verb.callback([&verb, options] { run(verb, *options, named_after(options->request.retake->clip, "retake")); });
}

void add_extend(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("extend", "Carry a clip on, at its end or its start");
  const auto options = std::make_shared<FootageOptions>();
  Extension& extension = options->request.extension.emplace();
  const Flags flags(verb, "Options");
  flags.name("CLIP", "", "Any video file", extension.clip);
  flags.time("--seconds", "How much to add [5]", options->request.seconds);
  flags.parsed("--at", "SIDE", "end or start [end]", extension.at, parse_side);
  add_shared_options(verb, *options, "The MP4 to write [CLIP-extended.mp4]");
  verb.footer(kExtendExamples);
  verb.callback([&verb, options] { run(verb, *options, named_after(options->request.extension->clip, "extended")); });
}

void add_bridge(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("bridge", "Join two clips, and fill the gap between them");
  const auto options = std::make_shared<FootageOptions>();
  Bridge& bridge = options->request.bridge.emplace();
  const Flags flags(verb, "Options");
  flags.name("CLIP", "", "The first, whose size and rate the result has", bridge.clip);
  flags.name("NEXT_CLIP", "", "The second", bridge.next_clip);
  flags.time("--seconds", "How long the gap is [2]", options->request.seconds);
  add_shared_options(verb, *options, "The MP4 to write [bridge.mp4]");
  verb.footer(kBridgeExamples);
  verb.callback([&verb, options] { run(verb, *options, "bridge.mp4"); });
}

}  // namespace kinevox
