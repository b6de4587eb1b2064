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
  flags.add("--format", "NAME", "wav, mp3, opus, flac, aac, m4a or pcm [by extension]",
            [&](const std::string& name) { files.format = parse_audio_format(name); });
  flags.number("--sample-rate", "Of the output, in Hz [the model's]", options.request.sample_rate);
  flags.add("--speed", "X", "The tempo, from 0.25 to 4; the pitch stays [1]",
            [&](const std::string& value) { options.request.speed = parse_number<double>(value, "speed"); });
  flags.name("--file", "FILE", "Read the text from a file, in UTF-8 or UTF-16", files.file);
  flags.name("TEXT", "", "What to say. Without it or --file, stdin is read", files.text);
  say.add_flag_callback(
         "--no-normalize", [&] { options.request.normalize = false; },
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

void add_hardware(CLI::App& say, SayOptions& options) {
  SpeechRequest& request = options.request;
  const Flags flags(say, "Hardware");
  flags.device_and_engine(request.device, request.engine);
  flags.venue(options.venue);
  flags.add("--quantize", "BITS", "8, 4 or none [8 on a CPU, none on a GPU]",
            [&](const std::string& name) { request.quantize = parse_quantization(name); });
}

}  // namespace

void add_say_options(CLI::App& say, SayOptions& options) {
  add_input_and_output(say, options);
  add_voice(say, options.request);
  add_sampling(say, options.request);
  add_hardware(say, options);
}

}  // namespace kinevox
