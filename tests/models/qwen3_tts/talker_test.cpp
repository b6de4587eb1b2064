#include "models/qwen3_tts/talker.h"

#include <array>

#include "models/qwen3_tts/test_model.h"
#include "support/scratch.h"

namespace kinevox::qwen3_tts {
namespace {

// Rounding to 8 bits, of weights or of activations, through all the layers. It is coarsest where a group of
// activations holds the large value of the tiny models' clock.
constexpr double kEightBitTolerance = 0.05;

class Transformers : public OnEachDevice {
 protected:
  Talker load(const std::string& name, Quantization quantization = Quantization::none) const {
    const TestModel model(name, device_);
    return {model.weights.with(quantization), model.config};
  }

  // Nine positions, as a prompt and then one by one.
  Tensor states(const Talker& talker) const {
    KvCache cache = talker.make_cache(9);
    std::vector<Tensor> pieces;
    for (const auto& [begin, end] : {std::pair{0, 7}, {7, 8}, {8, 9}}) {
      const Tensor x = slice(parts_["talker/input"], 0, begin, end);
      pieces.push_back(talker(x, from_ints(std::array{begin}, device_), cache));
    }
    return concat(pieces, 0);
  }

  // For each later code of one given frame.
  Tensor predictor_logits(const Talker& talker) const {
    const std::vector<Frame> frame = to_frames(parts_["predictor/codes"]);
    KvCache cache = talker.predictor().make_cache();
    Tensor x =
        concat({slice(parts_["talker/input"], 0, 0, 1), talker.embed_codec(codes_of_group(frame, 0, device_))}, 0);
    std::vector<Tensor> logits;
    for (int group = 1; group < 16; ++group) {
      logits.push_back(talker.predictor().logits(group, x, cache));
      x = talker.predictor().embed(group, codes_of_group(frame, group, device_));
    }
    return concat(logits, 0);
  }

  void expect_match(const std::string& name, Quantization quantization, double tolerance) const {
    SCOPED_TRACE(name);
    const Talker talker = load(name, quantization);
    const Tensor all = states(talker);
    EXPECT_TRUE(is_close(all, parts_[name + "/states"], tolerance));
    EXPECT_TRUE(is_close(talker.logits(slice(all, 0, 8, 9)), parts_[name + "/logits"], tolerance));
    EXPECT_TRUE(is_close(predictor_logits(talker), parts_[name + "/predictor_logits"], tolerance));
  }
};
KINEVOX_RUN_ON_EACH_DEVICE(Transformers);

TEST_P(Transformers, MatchAtOneWidth) { expect_match("qwen3-tts-endless", Quantization::none, kTolerance); }

TEST_P(Transformers, MatchWithAProjectionToANarrowerPredictor) {
  expect_match("qwen3-tts-customvoice", Quantization::none, kTolerance);
}

TEST_P(Transformers, MlxCheckpointsMatchWhenUnpacked) {
  expect_match("qwen3-tts-mlx-8bit", Quantization::none, kTolerance);
  expect_match("qwen3-tts-mlx-4bit", Quantization::none, kTolerance);
}

TEST_P(Transformers, MlxCheckpointsStayCloseAsTheyAreStored) {
  expect_match("qwen3-tts-mlx-8bit", Quantization::eight_bits, kEightBitTolerance);
  expect_match("qwen3-tts-mlx-4bit", Quantization::four_bits, kEightBitTolerance);
}

TEST_P(Transformers, QuantisingAtLoadChangesBothStagesALittle) {
  const std::string name = "qwen3-tts-endless";
  expect_match(name, Quantization::eight_bits, kEightBitTolerance);
  const Talker talker = load(name, Quantization::eight_bits);
  EXPECT_FALSE(is_close(states(talker), parts_[name + "/states"], 10 * kTolerance));
  EXPECT_FALSE(is_close(predictor_logits(talker), parts_[name + "/predictor_logits"], 10 * kTolerance));
}

TEST_P(Transformers, ATokenOutsideTheTextVocabularyIsTheFoldersFault) {
  const Talker talker = load("qwen3-tts");
  EXPECT_EQ(talker.embed_text({0, 639}).shape(), Shape({2, 128}));
  const std::string message = error_from(ErrorCode::bad_model, [&] { talker.embed_text({0, 640}); });
  EXPECT_NE(message.find("id 640"), std::string::npos) << message;
}

}  // namespace
}  // namespace kinevox::qwen3_tts
