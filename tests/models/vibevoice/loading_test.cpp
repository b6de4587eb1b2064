#include <gmock/gmock.h>

#include "base/files.h"
#include "models/vibevoice/acoustic_decoder.h"
#include "models/vibevoice/frame_generator.h"
#include "support/parity.h"
#include "support/recorder.h"
#include "support/scratch.h"
#include "weights/torch_file.h"

namespace kinevox::vibevoice {
namespace {

using testing::HasSubstr;

ModelConfig config_of(const std::string& name) {
  return parse_model_config(Config::load(test_model(name) / "config.json"));
}

// Against the header that test_checkpoint.py pins.
TEST(VibeVoiceLoading, ReadsEveryPublishedTensorButTheUpperStacksEmbedding) {
  available_devices();
  const ModelConfig config = config_of("hollow/realtime-0.5b");
  const auto recorder = std::make_shared<Recorder>(test_model("hollow/realtime-0.5b") / "model.safetensors");
  const Weights weights(recorder, kHost);
  const Backbone backbone(weights, config);
  const DiffusionHead head(weights, config);
  const AcousticDecoder decoder(weights, config);
  EXPECT_THAT(recorder->unread(), testing::ElementsAre("model.tts_language_model.embed_tokens.weight"));
  EXPECT_EQ(config.acoustic.frame_samples, 3200);
}

TEST(VibeVoiceLoading, AConfigThatIsNotImplementedIsRefusedByItsKey) {
  const std::string published = read_file(test_model("hollow/realtime-0.5b") / "config.json");
  const std::vector<std::pair<std::string, std::string>> changes = {{"causal", "false"},
                                                                    {"pad_mode", R"("reflect")"},
                                                                    {"encoder_depths", R"("3-3-x")"},
                                                                    {"encoder_depths", R"("3-3-")"},
                                                                    {"rope_scaling", R"({"type": "yarn"})"},
                                                                    {"prediction_type", R"("epsilon")"},
                                                                    {"ddpm_beta_schedule", R"("linear")"},
                                                                    {"max_position_embeddings", "1000000"},
                                                                    {"tts_backbone_num_hidden_layers", "24"}};
  for (const auto& [key, value] : changes) {
    std::string text = published;
    const std::size_t start = text.find(':', text.find('"' + key + '"')) + 1;
    text.replace(start, text.find_first_of(",\n", start) - start, value);
    EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { parse_model_config(Config::parse(text, "config.json")); }),
                HasSubstr(key));
  }
}

TEST(VibeVoiceLoading, AVoiceOfAnotherModelIsRefused) {
  const Weights voice(open_torch_file(test_model("vibevoice") / "voices/en-Davis_man.pt"), kHost);
  const auto refusal = [&](const ModelConfig& c) {
    return error_from(ErrorCode::bad_model, [&] { Preset(voice, c); });
  };
  EXPECT_THAT(refusal(config_of("hollow/realtime-0.5b")), HasSubstr("en-Davis_man.pt"));

  ModelConfig config = config_of("vibevoice");
  EXPECT_EQ(room_for_frames(config, Preset(voice, config), 100), 8192 - 13 - 100);
  --config.upper.layers;
  EXPECT_THAT(refusal(config), HasSubstr("a voice of another model"));
  config.positions = 16;
  EXPECT_THAT(refusal(config), HasSubstr("1 to 8 positions"));
}

}  // namespace
}  // namespace kinevox::vibevoice
