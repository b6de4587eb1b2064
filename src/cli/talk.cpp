#include "cli/talk.h"

#include <memory>

#include "cli/flags.h"
#include "cli/say_io.h"
#include "cli/visual/options.h"
#include "request/captions.h"
#include "request/checks.h"

namespace kinevox {
namespace {

constexpr const char* kTalkExamples = R"(Examples:
  kinevox talk --image me.jpg --text "Welcome to the show." --voice ryan -o out.mp4
  kinevox talk --image me.jpg --file script.txt --speech-model qwen3-tts --subtitles
  kinevox talk --image me.jpg --audio approved.wav --prompt "she speaks to the camera, smiling")";

struct TalkOptions {
  VideoRequest video{.seed = random_seed()};
  SpeechRequest speech;  // All but its text, and what it has in common with the clip.
  SayFiles text;
  std::optional<CaptionUnit> subtitles;
  RunOptions run;
};

void add_speech(CLI::App& verb, TalkOptions& options) {
  SpeechRequest& speech = options.speech;
  const Flags flags(verb, "Speech");
  flags.name("--text", "TEXT", "What to say; - reads stdin", options.text.text);
  flags.name("--file", "FILE", "Read the text from a file, in UTF-8 or UTF-16", options.text.file);
  flags.name("--voice", "NAME", "A saved voice, a preset, or a Piper voice or .onnx file", speech.voice);
  flags.name("--speech-model", "NAME", "An alias, hub id or folder [chosen to fit the voice]", speech.model);
  flags.words("--language", "NAME", "The language of the text, such as german or de [auto]", speech.language);
  flags.add("--speed", "X", "The tempo, from 0.25 to 4; the pitch stays [1]",
            [&](const std::string& value) { speech.speed = parse_number<double>(value, "speed"); });
  flags.name("--audio", "FILE", "Speech that is made already, in the place of all those", options.video.audio);
}

void talk(const CLI::App& verb, TalkOptions options) {
  TalkRequest request{.video = options.video, .subtitles = options.subtitles};
  const SayFiles& text = options.text;
  if (request.video.audio) {
    if (const auto field =
            first_given(verb, {"--text", "--file", "--voice", "--speech-model", "--language", "--speed"})) {
      throw refusal(*field, "This is for making speech, and --audio gives speech that is made.",
                    "Leave out one of the two.");
    }
  } else if (text.text || text.file) {
    SpeechRequest& speech = request.speech.emplace(options.speech);
    speech.text = read_text(text);
    speech.seed = request.video.seed;
    speech.device = request.video.device;
    speech.engine = request.video.engine;
    options.run.text_file = text_file_of(text);
  } else {
    throw refusal("text", "There is nothing to say.", "Give --text, --file or --audio.");
  }
  run_visual(request, options.run, "talk.mp4");
}

}  // namespace

void add_talk(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("talk", "Make a clip of a photo saying a text");
  const auto options = std::make_shared<TalkOptions>();
  VideoRequest& video = options->video;
  add_speech(verb, *options);
  add_scene_options(verb, video, "The photo of who speaks");
  Flags(verb, "Options").prompt("--prompt", "What is seen [someone speaking to the camera]", video.prompt);
  Flags(verb, "Options")
      .add("--subtitles", "[UNIT]", "Add a subtitle track, timed by sentence or word [sentence]",
           [&unit = options->subtitles](const std::string& name) {
             unit = name.empty() ? CaptionUnit::sentence : parse_caption_unit(name, "subtitles");
           });
  verb.get_option("--subtitles")->expected(0, 1);
  add_clip_options(verb, video);
  add_run_options(verb, options->run, "The MP4 to write [talk.mp4]");
  verb.footer(kTalkExamples);
  verb.callback([&verb, options] { talk(verb, *options); });
}

}  // namespace kinevox
