#include "pipelines/vibevoice/pipeline.h"

#include "pipelines/vibevoice/narrator.h"
#include "tensor/engine.h"

namespace kinevox::vibevoice {
namespace {

class Pipeline final : public SpeechPipeline {
 public:
  Pipeline(const SpeechModel& files, Device device, std::optional<Quantization> quantize)
      : files_(files),
        config_(parse_model_config(Config::load(files.path / "config.json"))),
        device_(device),
        quantization_(quantize.value_or(prefers_quantized(device) ? Quantization::eight_bits : Quantization::none)) {}

  SpeechModel::Family family() const override { return files_.family; }
  int sample_rate() const override { return kSampleRate; }

  Quantization load() override {
    if (!model_) {
      open_device(device_);
      model_ = std::make_unique<Model>(files_, config_, device_, quantization_);
    }
    return quantization_;
  }

  std::unique_ptr<Narrator> narrator(const SpeechRequest& request, const SpeechEvents& /*events*/) const override {
    return make_narrator(model_, make_plan(request, files_, config_));
  }

 private:
  SpeechModel files_;
  ModelConfig config_;
  Device device_;
  Quantization quantization_;
  std::unique_ptr<Model> model_;
};

}  // namespace

std::unique_ptr<SpeechPipeline> open_pipeline(const SpeechModel& model, Device device,
                                              std::optional<Quantization> quantize) {
  return std::make_unique<Pipeline>(model, device, quantize);
}

}  // namespace kinevox::vibevoice
