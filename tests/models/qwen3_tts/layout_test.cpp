// The loaders against the headers of the published checkpoints, which test_checkpoints.py pins.
#include <set>

#include "models/qwen3_tts/codec_decoder.h"
#include "models/qwen3_tts/codec_encoder.h"
#include "models/qwen3_tts/speaker_encoder.h"
#include "models/qwen3_tts/talker.h"
#include "models/qwen3_tts/test_model.h"
#include "support/recorder.h"

namespace kinevox::qwen3_tts {
namespace {

TEST(Qwen3TtsLayout, EveryTensorOfEachPublishedModelIsRead) {
  const std::vector<std::pair<std::string, Quantization>> models = {{"0.6b", Quantization::none},
                                                                    {"1.7b", Quantization::none},
                                                                    {"0.6b-customvoice", Quantization::none},
                                                                    {"1.7b-customvoice", Quantization::none},
                                                                    {"1.7b-voicedesign", Quantization::none},
                                                                    {"mlx-8bit", Quantization::eight_bits},
                                                                    {"mlx-4bit", Quantization::four_bits}};
  for (const auto& [name, stored] : models) {
    SCOPED_TRACE(name);
    const TestModel model("hollow/qwen3-tts-" + name, kHost);
    EXPECT_EQ(Talker::stored_quantization(model.weights, model.config), stored);

    const auto recorder = std::make_shared<Recorder>(model.folder / "model.safetensors");
    const Weights weights = Weights(recorder, kHost).with(stored);
    const Talker talker(weights, model.config);
    if (model.config.variant == Variant::base) const SpeakerEncoder encoder(weights, model.config.speaker_encoder);
    EXPECT_EQ(recorder->unread(), std::set<std::string>());
  }
}

TEST(Qwen3TtsLayout, TheCodecSkipsOnlyWhatSpeechDoesNotUse) {
  const TestModel model("hollow/qwen3-tts-0.6b", kHost);
  const auto recorder = std::make_shared<Recorder>(model.folder / "speech_tokenizer/model.safetensors", /*whole=*/true);
  const CodecEncoder encoder(Weights(recorder, kHost), model.codec_config);
  const CodecDecoder decoder(Weights(recorder, kHost), model.codec_config);

  const std::string semantic = "encoder.quantizer.semantic_residual_vector_quantizer.";
  const std::string acoustic = "encoder.quantizer.acoustic_residual_vector_quantizer.";
  // The projections for the other direction, the flags of training, and the codebooks after a frame's 16.
  std::set<std::string> skipped = {"decoder.quantizer.rvq_first.input_proj.weight",
                                   "decoder.quantizer.rvq_rest.input_proj.weight", semantic + "output_proj.weight",
                                   acoustic + "output_proj.weight", semantic + "layers.0.codebook.initialized"};
  for (int i = 0; i < 31; ++i) {
    const std::string codebook = acoustic + "layers." + std::to_string(i) + ".codebook.";
    skipped.insert(codebook + "initialized");
    if (i >= 15) skipped.insert({codebook + "embed_sum", codebook + "cluster_usage"});
  }
  EXPECT_EQ(recorder->unread(), skipped);
}

}  // namespace
}  // namespace kinevox::qwen3_tts
