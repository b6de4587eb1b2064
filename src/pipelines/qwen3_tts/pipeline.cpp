#include "pipelines/qwen3_tts/pipeline.h"

#include "pipelines/qwen3_tts/narrator.h"
#include "pipelines/qwen3_tts/plan.h"
#include "tensor/engine.h"

namespace kinevox::qwen3_tts {
namespace {

class Pipeline final : public SpeechPipeline {
 public:
  Pipeline(const SpeechModel& model, Device device, std::optional<Quantization> quantize)
      : description_(describe(model)), device_(device), quantize_(quantize) {}

  SpeechModel::Family family() const override { return description_.files.family; }
  int sample_rate() const override { return kSampleRate; }

  Quantization load() override {
    if (!stage_) {
      open_device(device_);
      stage_.emplace(description_, device_, quantize_);
    }
    return stage_->model.quantization();
  }

  void rehearse() override { stage_.value().batch.record(); }

  std::unique_ptr<Narrator> narrator(const SpeechRequest& request, const SpeechEvents& /*events*/) const override {
    return make_narrator(stage_, make_plan(request, description_));
  }

 private:
  Description description_;
  Device device_;
  std::optional<Quantization> quantize_;
  mutable std::optional<Stage> stage_;
};

}  // namespace

std::unique_ptr<SpeechPipeline> open_pipeline(const SpeechModel& model, Device device,
                                              std::optional<Quantization> quantize) {
  return std::make_unique<Pipeline>(model, device, quantize);
}

}  // namespace kinevox::qwen3_tts
