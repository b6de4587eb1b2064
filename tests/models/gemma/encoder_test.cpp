#include "models/gemma/encoder.h"

#include "models/gemma/test_model.h"

namespace kinevox::gemma {
namespace {

using testing::HasSubstr;

class GemmaParity : public TextParity {
 protected:
  void expect_reference_states(const std::vector<Tensor>& states, double tolerance) const {
    const Tensor expected = reference["short.states"];  // [states, tokens, width]
    ASSERT_EQ(std::ssize(states), expected.size(0));
    for (int i = 0; i < expected.size(0); ++i) {
      const Tensor state = reshape(slice(expected, 0, i, i + 1), {expected.size(1), -1});
      EXPECT_TRUE(is_close(cast(states[i], DType::f32), state, tolerance)) << "state " << i;
    }
  }

  TestGemma gemma{model};
};

INSTANTIATE_TEST_SUITE_P(, GemmaParity, devices_and_versions());

// Upstream's positions end at 1023 and ours start at 0, so its angles are rounded more coarsely.
constexpr double kTolerance = 1e-4;

TEST_P(GemmaParity, EveryHiddenStateMatches) {
  expect_reference_states(Encoder(gemma.weights(device), gemma.config(), {})(ids), kTolerance);
}

TEST_P(GemmaParity, InBf16ItStaysCloseAndStaysBf16) {
  const std::vector<Tensor> states = Encoder(gemma.weights(device).with(DType::bf16), gemma.config(), {})(ids);
  for (const Tensor& state : states) EXPECT_EQ(state.dtype(), DType::bf16);
  expect_reference_states(states, 5e-2);
}

TEST_P(GemmaParity, TheNewerNamesOfTransformersServeToo) {
  gemma.file->rename(gemma.is_packed ? "model." : "language_model.model.", "model.language_model.");
  expect_reference_states(Encoder(gemma.weights(device), gemma.config(), {})(ids), kTolerance);
}

TEST(GemmaLayout, OnlyWhatIsNotTheLanguageModelIsSkipped) {
  const std::map<std::string, std::set<std::string>> skipped = {
      {"hollow/ltx-2.3", {"multi_modal_projector", "vision_tower"}},
      {"hollow/ltx-2.5",
       {"audio_projector", "multi_modal_projector", "vision_model", "text_embedding_projection", "tokenizer_json",
        "hf_asset__chat_template", "hf_asset__generation_config", "hf_asset__processor_config",
        "hf_asset__tokenizer_config"}}};
  for (const auto& [model, groups] : skipped) {
    const TestGemma gemma(model);
    gemma.file->thin = true;
    const Encoder encoder(gemma.weights(), gemma.config(), {});
    EXPECT_EQ(gemma.file->unread(), groups) << model;
  }
}

TEST(GemmaEncoder, StreamedLayersAreNotReadBeforeTheirTurn) {
  const TestGemma gemma("ltx-2.3");
  const Encoder encoder(gemma.weights(), gemma.config(), {.resident = 1});
  EXPECT_TRUE(gemma.file->unread("model.layers.0.mlp.up_proj").empty());
  EXPECT_FALSE(gemma.file->unread("model.layers.1.mlp.up_proj").empty());
}

TEST(GemmaEncoder, RefusesTokensThatItCannotRead) {
  const TestGemma gemma("ltx-2.3");
  const Encoder encoder(gemma.weights(), gemma.config(), {});
  EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { encoder(std::vector{2, 512}); }), HasSubstr("no token 512"));
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { encoder(std::vector(1025, 2)); }), HasSubstr("1025 tokens"));
}

TEST(GemmaEncoder, RefusesOtherWeightsByName) {
  const auto refusal = [](const std::string& old_prefix, const std::string& new_prefix) {
    const TestGemma gemma("ltx-2.5");
    gemma.file->rename(old_prefix, new_prefix);
    return error_from(ErrorCode::bad_model, [&] { const Encoder encoder(gemma.weights(), gemma.config(), {}); });
  };
  EXPECT_THAT(refusal("text_embedding_projection", "other"), HasSubstr("stock Gemma"));
  EXPECT_THAT(refusal("model.", "other."), HasSubstr("holds no Gemma"));
  EXPECT_THAT(refusal("vision_model.pos_embedding", "model.layers.0.mlp.up_proj.weight_scale"), HasSubstr("quantised"));
  EXPECT_THAT(refusal("model.layers.3.layer_scalar", "other"),
              HasSubstr("lacks the tensor model.layers.3.layer_scalar"));
}

}  // namespace
}  // namespace kinevox::gemma
