// What the tests of Qwen3-TTS share. Their fixtures come from the qwen-tts package, by tests/reference/qwen3_tts_*.py.
#pragma once

#include <string>
#include <vector>

#include "models/qwen3_tts/codec_config.h"
#include "models/qwen3_tts/frame.h"
#include "support/parity.h"
#include "tensor/ops.h"
#include "weights/safetensors.h"
#include "weights/weights.h"

namespace kinevox::qwen3_tts {

// Float32 on both sides, summed in another order.
inline constexpr double kTolerance = 2e-5;

// A random vocoder magnifies rounding: the reference in float32 is itself 7e-6 from the reference in float64.
inline constexpr double kWaveformTolerance = 5e-5;

// A generated folder, opened.
struct TestModel {
  TestModel(const std::string& name, Device device)
      : folder(test_model(name)),
        config(parse_model_config(Config::load(folder / "config.json"))),
        codec_config(parse_codec_config(Config::load(folder / "speech_tokenizer/config.json"), config)),
        weights(open_safetensors(folder / "model.safetensors"), device),
        codec_weights(open_safetensors(folder / "speech_tokenizer/model.safetensors"), device) {}

  std::filesystem::path folder;
  ModelConfig config;
  CodecConfig codec_config;
  Weights weights, codec_weights;
};

// From int32 [frames, groups].
inline std::vector<Frame> to_frames(const Tensor& codes) {
  std::vector<Frame> frames(codes.size(0));
  for (int t = 0; t < codes.size(0); ++t) frames[t] = to_ints(slice(codes, 0, t, t + 1));
  return frames;
}

// A suite whose tests run on each device.
class OnEachDevice : public testing::TestWithParam<Device> {
 protected:
  Device device_ = GetParam();
  Fixture parts_{"qwen3_tts/parts", device_};
};

#define KINEVOX_RUN_ON_EACH_DEVICE(suite)                                                                             \
  INSTANTIATE_TEST_SUITE_P(Qwen3Tts, suite, testing::ValuesIn(available_devices()), [](const auto& test) {            \
    return test.param.kind == Device::Kind::cuda ? "cuda" + std::to_string(test.param.index) : to_string(test.param); \
  })

}  // namespace kinevox::qwen3_tts
