#include "pipelines/qwen3_tts/pipeline.h"

#include "pipelines/qwen3_tts/narrator.h"
#include "pipelines/qwen3_tts/plan.h"
#include "tensor/engine.h"

namespace kinevox::qwen3_tts {
namespace {

class Pipeline final : public SpeechPipeline {
 public:
  Pipeline(const SpeechModel& model, std::optional<Device> device, std::optional<Quantization> quantize)
      : description_(describe(model)), device_(device), quantize_(quantize) {}

  int sample_rate() const override { return kSampleRate; }

  SpeechOutcome speak(const SpeechRequest& request, const SpeechSink& sink) override {
    const Plan plan = make_plan(request, description_, sink.events);
    const Model& model = loaded_model(sink.events);
    sink.loaded();
    return narrate(model, plan, sink);
  }

 private:
  const Model& loaded_model(const SpeechEvents& events) {
    if (model_) return *model_;
    const Device device = device_ ? *device_ : best_device();
    open_device(device);
    try {
      return model_.emplace(description_, device, quantize_);
    } catch (const std::exception& failure) {
      if (device_ || device == kHost || as_engine_error(failure).code() != ErrorCode::out_of_memory) throw;
    }
    events.warning("Running on the CPU, because the GPU has too little free memory. It may have enough for 8 bits.");
    return model_.emplace(description_, kHost, quantize_);
  }

  Description description_;
  std::optional<Device> device_;
  std::optional<Quantization> quantize_;
  std::optional<Model> model_;
};

}  // namespace

std::unique_ptr<SpeechPipeline> open_pipeline(const SpeechModel& model, std::optional<Device> device,
                                              std::optional<Quantization> quantize) {
  return std::make_unique<Pipeline>(model, device, quantize);
}

}  // namespace kinevox::qwen3_tts
