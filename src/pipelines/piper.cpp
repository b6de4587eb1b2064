#include "pipelines/piper.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "base/config.h"
#include "models/vits/synthesizer.h"
#include "pipelines/refusals.h"
#include "pipelines/speech_output.h"
#include "tensor/engine.h"
#include "text/phonemizer.h"
#include "text/script.h"
#include "text/unicode.h"
#include "weights/onnx/piper_voice.h"

namespace kinevox {
namespace {

constexpr float kPeak = 0.9F;   // Leaves room for resampling and lossy encoders to overshoot.
constexpr double kPause = 0.2;  // Seconds between sentences.
constexpr std::size_t kMostListed = 20;

std::string list_some(const std::vector<std::string>& items) {
  const std::size_t shown = std::min(items.size(), kMostListed);
  return fmt::format("{}{}", fmt::join(items.begin(), items.begin() + shown, ", "),
                     shown < items.size() ? fmt::format(" and {} more", items.size() - shown) : "");
}

float read_scale(const Config& value, float fallback) {
  const auto scale = value.value_or<double>(fallback);
  if (scale < 0 || scale > 100) throw value.unfit("which is not from 0 to 100");
  return static_cast<float>(scale);
}

vits::Scales read_scales(const Config& inference) {
  const vits::Scales usual;
  return {.noise = read_scale(inference["noise_scale"], usual.noise),
          .length = read_scale(inference["length_scale"], usual.length),
          .duration_noise = read_scale(inference["noise_w"], usual.duration_noise)};
}

int read_sample_rate(const Config& value) {
  if (value.size() < 4000 || value.size() > 192'000) throw value.unfit("which is not a rate for speech");
  return value.size();
}

void normalize(std::vector<float>& samples) {
  float peak = 0;
  for (const float x : samples) peak = std::max(peak, std::abs(x));
  if (peak < 1e-8F) return;
  for (float& x : samples) x = x / peak * kPeak;
}

class PiperPipeline final : public SpeechPipeline {
 public:
  PiperPipeline(SpeechModel model, Device device)
      : model_(std::move(model)),
        device_(device),
        config_(Config::load(config_file())),
        phonemizer_(config_file()),
        scales_(read_scales(config_["inference"])),
        sample_rate_(read_sample_rate(config_["audio"]["sample_rate"])) {}

  int sample_rate() const override { return sample_rate_; }

  SpeechOutcome speak(const SpeechRequest& request, const SpeechSink& sink) override {
    refuse_foreign_options(request);
    if (request.language) check_language(*request.language);
    if (language() == "english" && main_script(request.text) != Script::latin) {
      sink.events.warning(
          fmt::format("The voice {} speaks English, and most of the text is in another script. "
                      "`kinevox list --voices` shows voices for other languages.",
                      model_.name));
    }
    const int speaker = find_speaker(request.speaker);
    const auto temperature = static_cast<float>(request.sampling.temperature.value_or(1));
    const vits::Scales scales{.noise = scales_.noise * temperature,
                              .length = scales_.length,
                              .duration_noise = scales_.duration_noise * temperature};

    SpeechOutcome outcome{.device = device_, .voice = model_.name, .speaker = speaker_name(speaker)};
    SpeechOutput output(sink, sample_rate_);
    bool pause = false;
    const std::vector<std::string> missing = phonemizer_.read(request.text, [&](const Utterance& utterance) {
      const vits::Synthesizer& voice = synthesizer();
      if (outcome.pieces == 0) sink.loaded();
      Random random = Random(request.seed).fork(outcome.pieces++);
      std::vector<float> samples = voice(utterance.ids, speaker, scales, random);
      normalize(samples);
      if (std::exchange(pause, utterance.end >= Boundary::sentence))
        output.write_silence(std::lround(kPause * sample_rate_));
      output.write(samples);
      output.report(utterance.fraction);
    });
    if (outcome.pieces == 0) throw nothing_to_say();
    if (!missing.empty()) {
      sink.events.warning(
          fmt::format("The voice {} lacks these sounds, which were left out: {}.", model_.name, list_some(missing)));
    }
    output.report(1);
    outcome.duration = output.duration();
    return outcome;
  }

 private:
  std::filesystem::path config_file() const { return model_.path.string() + ".json"; }

  const vits::Synthesizer& synthesizer() {
    if (synthesizer_) return *synthesizer_;
    open_device(device_);
    return synthesizer_.emplace(Weights(open_piper_voice(model_.path), device_));
  }

  void refuse_foreign_options(const SpeechRequest& request) const {
    const auto refuse = [&](bool given, const char* field, std::string_view what) {
      if (!given) return;
      throw refusal(field, fmt::format("{} is a Piper voice, which {}.", model_.name, what),
                    "Leave the option out, or use Qwen3-TTS.");
    };
    refuse(request.instruct.has_value(), "instruct", "follows no instructions");
    refuse(request.ref_audio.has_value(), "ref_audio", "cannot clone a recording");
    refuse(request.max_tokens.has_value(), "max_tokens", "makes no tokens to count");
    refuse(request.sampling.top_k.has_value(), "top_k", "draws no tokens");
    refuse(request.sampling.top_p.has_value(), "top_p", "draws no tokens");
    refuse(request.repetition_penalty.has_value(), "repetition_penalty", "draws no tokens");
    refuse(request.subtalker.temperature.has_value(), "subtalker_temperature", "has no subtalker");
    refuse(request.subtalker.top_k.has_value(), "subtalker_top_k", "has no subtalker");
    refuse(request.subtalker.top_p.has_value(), "subtalker_top_p", "has no subtalker");
  }

  std::string language() const {
    const Config code = config_["language"]["code"];
    return language_name((code.exists() ? code : config_["espeak"]["voice"]).value_or<std::string>(""));
  }

  // A voice has one language, so naming that is all that the option can do.
  void check_language(const std::string& asked) const {
    const std::string own = language();
    const std::string name = language_name(asked);
    if (name == "auto" || name == own || name == to_lower(config_["language"]["name_english"].value_or(own))) return;
    throw refusal("language", fmt::format("The voice {} speaks {}, not {}.", model_.name, own, name),
                  "Choose a voice for that language, or use Qwen3-TTS.");
  }

  int speaker_count() const { return config_["num_speakers"].size_or(1); }

  // Names come before numbers, since some voices name their speakers with digits.
  int find_speaker(const std::optional<std::string>& asked) const {
    if (!asked) return speaker_count() == 1 ? 0 : config_["default_speaker_id"].value_or(0);
    if (speaker_count() == 1) {
      throw refusal("speaker", fmt::format("The voice {} has only one speaker.", model_.name), "Leave the option out.");
    }
    const Config ids = config_["speaker_id_map"];
    if (ids[*asked].exists()) return ids[*asked].as<int>();
    for (const std::string& name : ids.keys()) {
      if (to_lower(name) == to_lower(*asked)) return ids[name].as<int>();
    }
    for (int id = 0; id < speaker_count(); ++id) {
      if (*asked == std::to_string(id)) return id;
    }
    throw refusal("speaker", fmt::format("The voice {} has no speaker called '{}'.", model_.name, *asked),
                  fmt::format("Use a number from 0 to {}{}.", speaker_count() - 1,
                              ids.keys().empty() ? "" : ", or one of: " + list_some(ids.keys())));
  }

  std::optional<std::string> speaker_name(int id) const {
    if (speaker_count() == 1) return std::nullopt;
    const Config ids = config_["speaker_id_map"];
    for (const std::string& name : ids.keys()) {
      if (ids[name].as<int>() == id) return name;
    }
    return std::to_string(id);
  }

  SpeechModel model_;
  Device device_;
  Config config_;
  Phonemizer phonemizer_;
  vits::Scales scales_;
  int sample_rate_;
  std::optional<vits::Synthesizer> synthesizer_;
};

}  // namespace

std::unique_ptr<SpeechPipeline> open_piper_pipeline(const SpeechModel& model, std::optional<Device> device,
                                                    std::optional<Quantization> quantize) {
  if (quantize.value_or(Quantization::none) != Quantization::none) {
    throw refusal("quantize", fmt::format("{} is a Piper voice, which runs only in floating point.", model.name),
                  "Leave the option out, or use Qwen3-TTS.");
  }
  // Starting CUDA takes longer than such a voice's work.
  return std::make_unique<PiperPipeline>(model, device.value_or(kHost));
}

}  // namespace kinevox
