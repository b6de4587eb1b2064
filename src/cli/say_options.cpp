#include "cli/say_options.h"

#include "cli/console.h"
#include "cli/flags.h"

namespace kinevox {
namespace {

void add_input_and_output(CLI::App& say, SayOptions& options) {
  SayFiles& files = options.files;
  const Flags flags(say, "Options");
  // First, so that even an error in another flag keeps --json out of an audio stream.
  flags.add("-o,--output", "FILE", "Where to write; - streams to stdout [speech.wav]", [&](const std::string& path) {
    files.output = path;
    if (is_stdout(path)) take_stdout();
  });
  flags.add("--format", "NAME", "wav, mp3, opus, flac, aac, m4a, m4b or pcm [by extension]",
            [&](const std::string& name) { files.format = parse_audio_format(name); });
  flags.number("--sample-rate", "Of the output, in Hz [the model's]", options.request.speech.sample_rate);
  flags.add("--speed", "X", "The tempo, from 0.25 to 4; the pitch stays [1]",
            [&](const std::string& value) { options.request.speech.speed = parse_number<double>(value, "speed"); });
  flags.name("--file", "FILE", "Read a file of text, Markdown or EPUB", files.file);
  flags.name("TEXT", "", "What to say. Without it or --file, stdin is read", files.text);
  say.add_flag_callback(
         "--no-normalize", [&] { options.request.speech.normalize = false; },
         "Give the model the text as it is, with its markup and digits")
      ->disable_flag_override();
  say.add_flag("--preview", options.preview, "Print what the model would be given, and say nothing")
      ->disable_flag_override();
  say.add_flag("--json", options.json, "Report the result, or the error, as JSON")->disable_flag_override();
}

void add_voice(CLI::App& say, SpeechRequest& request) {
  const Flags flags(say, "Voice");
  flags.name("--model", "NAME", "An alias, hub id or folder [chosen to fit the request]", request.model);
  flags.name("--voice", "NAME", "A saved voice, a preset, or a Piper voice or .onnx file", request.voice);
  flags.words("--speaker", "NAME", "One of the speakers of a Piper voice that has several", request.speaker);
  flags.words("--language", "NAME", "The language of the text, such as german or de [auto]", request.language);
  flags.words("--instruct", "TEXT", "How to speak, or a description of the voice", request.instruct);
  flags.name("--ref-audio", "FILE", "A recording of the voice to clone", request.ref_audio);
  flags.words("--ref-text", "TEXT", "What the recording says, for a closer clone", request.ref_text);
}

void add_sampling(CLI::App& say, SpeechRequest& request) {
  const Flags flags(say, "Sampling (defaults are the model's; Piper takes only the first two)");
  flags.seed(request.seed);
  flags.number("--temperature", "How much the speech varies; 0 is not at all", request.sampling.temperature);
  flags.number("--top-k", "Draw from the N likeliest tokens; 0 is all", request.sampling.top_k);
  flags.number("--top-p", "Draw from the likeliest tokens that sum to X", request.sampling.top_p);
  flags.number("--repetition-penalty", "Above 1, discourages tokens already used", request.repetition_penalty);
  flags.number("--subtalker-temperature", "--temperature for the second stage", request.subtalker.temperature);
  flags.number("--subtalker-top-k", "--top-k for the second stage", request.subtalker.top_k);
  flags.number("--subtalker-top-p", "--top-p for the second stage", request.subtalker.top_p);
  flags.number("--max-tokens", "Stop there, even in mid-text; 12.5 make a second", request.max_tokens);
  flags.number("--cfg-scale", "VibeVoice: how closely a frame follows the text", request.cfg_scale);
  flags.number("--steps", "VibeVoice: denoising steps for each frame", request.steps);
  flags.add("--solver", "NAME", "VibeVoice: sde or ode",
            [&](const std::string& name) { request.solver = parse_solver(name); });
}

// --NAME and --no-NAME.
void add_switch(CLI::App& say, const char* heading, const std::string& name, const char* help, const char* no_help,
                std::optional<bool>& target) {
  for (const bool on : {true, false}) {
    const auto set = [&target, name, on] {
      if (target == !on) throw refusal(name, fmt::format("--{0} and --no-{0} disagree.", name), "Give one.");
      target = on;
    };
    say.add_flag_callback((on ? "--" : "--no-") + name, set, on ? help : no_help)
        ->disable_flag_override()
        ->group(heading);
  }
}

Role parse_role(const std::string& value) {
  const std::size_t mark = value.find('=');
  if (mark == std::string::npos) {
    throw refusal("cast", fmt::format("'{}' is not understood.", value), "Give a speaker and a voice: Anna=serena.");
  }
  return {decode_text(value.substr(0, mark), "The speaker", "cast"), value.substr(mark + 1)};
}

void add_lines(CLI::App& say, SayOptions& options) {
  constexpr const char* kHeading = "Books and scripts (made line by line, as any long text is)";
  BookRequest& request = options.request;
  const Flags flags(say, kHeading);
  add_switch(say, kHeading, "verify", "Listen to each line, and remake a bad one [for a long text]", "Check nothing",
             request.verify);
  flags.name("--verify-model", "NAME", "The Whisper model that listens [whisper-base]", request.verify_model);
  flags.number("--takes", "The most attempts at one line [3]", request.takes);
  flags.parsed("--text-format", "NAME", "text, markdown, epub or script [by extension]", request.text_format,
               parse_book_format);
  flags.each("--cast", "SPEAKER=VOICE", "The voice of a speaker in a script; may be repeated",
             [&](const std::string& value) { request.cast.push_back(parse_role(value)); });
  flags.each("--captions", "FILE", "Also write captions, as .srt or .vtt; may be repeated",
             [&](const std::string& path) { options.captions.files.push_back(path); });
  flags.add("--captions-by", "UNIT", "sentence or word [sentence]",
            [&](const std::string& name) { options.captions.unit = parse_caption_unit(name, "captions_by"); });
  add_switch(say, kHeading, "lines", "Make even a short text line by line", "Make even a long text in one pass",
             request.lines);
}

void add_hardware(CLI::App& say, SayOptions& options) {
  SpeechRequest& request = options.request.speech;
  const Flags flags(say, "Hardware");
  flags.device_and_engine(request.device, request.engine);
  flags.venue(options.venue);
  flags.add("--quantize", "BITS", "8, 4 or none [8 on a CPU, none on a GPU]",
            [&](const std::string& name) { request.quantize = parse_quantization(name); });
}

}  // namespace

void add_say_options(CLI::App& say, SayOptions& options) {
  add_input_and_output(say, options);
  add_voice(say, options.request.speech);
  add_lines(say, options);
  add_sampling(say, options.request.speech);
  add_hardware(say, options);
}

}  // namespace kinevox
