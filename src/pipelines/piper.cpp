#include "pipelines/piper.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>
#include <vector>

#include "base/config.h"
#include "models/vits/synthesizer.h"
#include "pipelines/refusals.h"
#include "tensor/engine.h"
#include "text/phonemizer.h"
#include "text/script.h"
#include "text/unicode.h"
#include "weights/onnx/piper_voice.h"

namespace kinevox {
namespace {

constexpr float kPeak = 0.9F;  // Leaves room for resampling and lossy encoders to overshoot.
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

  SpeechModel::Family family() const override { return model_.family; }
  int sample_rate() const override { return sample_rate_; }

  Quantization load() override {
    if (!synthesizer_) {
      open_device(device_);
      synthesizer_.emplace(Weights(open_piper_voice(model_.path), device_));
    }
    return Quantization::none;
  }

  std::unique_ptr<Narrator> narrator(const SpeechRequest& request, const SpeechEvents& events) const override {
    refuse_foreign_options(request);
    if (request.language) check_language(*request.language);
    if (language() == "english" && has_words(request.text) && main_script(request.text) != Script::latin) {
      events.warning(
          fmt::format("The voice {} speaks English, and most of the text is in another script. "
                      "`kinevox list --voices` shows voices for other languages.",
                      model_.name));
    }
    return std::make_unique<Reader>(*this, request);
  }

 private:
  class Reader final : public Narrator {
   public:
    Reader(const PiperPipeline& voice, const SpeechRequest& request)
        : voice_(voice), speaker_(voice.find_speaker(request.speaker)), scales_(voice.scales_), seed_(request.seed) {
      const auto temperature = static_cast<float>(request.sampling.temperature.value_or(1));
      scales_.noise *= temperature;
      scales_.duration_noise *= temperature;
    }

    Traits traits() const override {
      return {.language = voice_.language(), .voice = voice_.model_.name, .speaker = voice_.speaker_name(speaker_)};
    }

    std::optional<Said> say(const Piece& piece, SpeechOutput& output) override {
      const int before = utterances_;
      Boundary end = Boundary::letter;
      const std::vector<std::string> missing = voice_.phonemizer_.read(piece.text, [&](const Utterance& utterance) {
        Random random = Random(seed_).fork(utterances_++);
        std::vector<float> samples = voice_.synthesizer_.value()(utterance.ids, speaker_, scales_, random);
        normalize(samples);
        output.pause(std::exchange(end, utterance.end));
        output.write(samples);
        output.report(utterance.fraction);
      });
      missing_.insert(missing.begin(), missing.end());
      return Said{.pieces = utterances_ - before};
    }

    void finish(const SpeechEvents& events) override {
      if (missing_.empty()) return;
      events.warning(fmt::format("The voice {} lacks these sounds, which were left out: {}.", voice_.model_.name,
                                 list_some({missing_.begin(), missing_.end()})));
    }

   private:
    const PiperPipeline& voice_;
    int speaker_;
    vits::Scales scales_;
    std::uint64_t seed_;
    int utterances_ = 0;
    std::set<std::string> missing_;
  };

  std::filesystem::path config_file() const { return model_.path.string() + ".json"; }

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
    refuse_diffusion_options(request, model_.name);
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

std::unique_ptr<SpeechPipeline> open_piper_pipeline(const SpeechModel& model, Device device,
                                                    std::optional<Quantization> quantize) {
  if (quantize.value_or(Quantization::none) != Quantization::none) {
    throw refusal("quantize", fmt::format("{} is a Piper voice, which runs only in floating point.", model.name),
                  "Leave the option out, or use Qwen3-TTS.");
  }
  return std::make_unique<PiperPipeline>(model, device);
}

}  // namespace kinevox
