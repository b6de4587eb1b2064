#include "pipelines/vibevoice/plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <vector>

#include "base/wording.h"
#include "request/checks.h"
#include "weights/torch_file.h"

namespace kinevox::vibevoice {
namespace {

constexpr std::string_view kDefaultVoice = "en-Carter_man";

void refuse_foreign_options(const SpeechRequest& r, const std::string& name) {
  const auto refuse = [&](bool given, const char* field, std::string_view why, std::string_view instead) {
    if (given)
      throw refusal(field, fmt::format("{} {}.", name, why), fmt::format("Leave the option out, or {}.", instead));
  };
  refuse(r.speaker.has_value(), "speaker", "has voices of one speaker each", "choose a voice");
  refuse(r.instruct.has_value(), "instruct", "was not trained to follow instructions", "use Qwen3-TTS");
  refuse(r.language && !same_name(*r.language, "auto"), "language", "takes its language from the voice",
         "choose a voice in that language");
  for (const auto& [given, field] :
       {std::pair(r.ref_audio.has_value(), "ref_audio"), {r.ref_text.has_value(), "ref_text"}}) {
    refuse(given, field, "cannot clone a voice, since its encoder is not published", "use a Base model of Qwen3-TTS");
  }
  // Microsoft's code accepts some of these, and they do nothing there.
  for (const auto& [given, field] : {std::pair(r.sampling.temperature.has_value(), "temperature"),
                                     {r.sampling.top_k.has_value(), "top_k"},
                                     {r.sampling.top_p.has_value(), "top_p"},
                                     {r.subtalker.temperature.has_value(), "subtalker_temperature"},
                                     {r.subtalker.top_k.has_value(), "subtalker_top_k"},
                                     {r.subtalker.top_p.has_value(), "subtalker_top_p"},
                                     {r.repetition_penalty.has_value(), "repetition_penalty"}}) {
    refuse(given, field, fmt::format("samples no tokens, so it takes no {}", field), "vary cfg_scale or the seed");
  }
}

std::vector<std::string> voices_in(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    if (entry.path().extension() == ".pt" && entry.is_regular_file(absent))
      names.push_back(entry.path().stem().string());
  }
  if (names.empty()) throw bad_model_file(folder.string(), "holds no voice (NAME.pt)");
  std::ranges::sort(names);
  return names;
}

// The name is only compared with those in the folder, so it can lead nowhere else.
std::string choose_voice(const std::optional<std::string>& wanted, const SpeechModel& files) {
  const std::vector<std::string> names = voices_in(files.presets);
  const std::string_view name = wanted ? *wanted : kDefaultVoice;
  const auto found = std::ranges::find_if(names, [&](const std::string& other) { return same_name(name, other); });
  if (found != names.end()) return *found;
  if (!wanted) return names.front();
  throw refusal("voice", fmt::format("{} has no voice called '{}'.", files.name, printable(name)),
                fmt::format("{}Use one of: {}.", suggest(name, names), fmt::join(names, ", ")));
}

// The published names start with a language or a country.
std::string language_of(std::string_view voice) {
  static const std::map<std::string_view, std::string> languages = {
      {"de-", "german"},  {"en-", "english"},    {"fr-", "french"}, {"in-", "english"},
      {"it-", "italian"}, {"jp-", "japanese"},   {"kr-", "korean"}, {"nl-", "dutch"},
      {"pl-", "polish"},  {"pt-", "portuguese"}, {"sp-", "spanish"}};
  const auto found = languages.find(voice.substr(0, 3));
  return found == languages.end() ? "auto" : found->second;
}

Denoising denoising_of(const SpeechRequest& request, const ModelConfig& config) {
  Denoising options;
  options.steps = request.steps.value_or(options.steps);
  check_range("steps", std::optional(options.steps), 1, config.head.noise_levels - 1);
  if (request.cfg_scale) options.guidance = static_cast<float>(*request.cfg_scale);
  if (request.solver) options.stochastic = *request.solver == Solver::sde;
  return options;
}

}  // namespace

Plan make_plan(const SpeechRequest& request, const SpeechModel& files, const ModelConfig& config) {
  refuse_foreign_options(request, files.name);
  const std::string voice = choose_voice(request.voice, files);
  Plan plan{.voice = voice,
            .language = language_of(voice),
            .preset = Preset(Weights(open_torch_file(files.presets / (voice + ".pt")), kHost), config),
            .denoising = denoising_of(request, config),
            .seed = request.seed};
  if (request.max_tokens) plan.max_samples = std::int64_t{*request.max_tokens - 1} * config.acoustic.frame_samples;
  return plan;
}

}  // namespace kinevox::vibevoice
