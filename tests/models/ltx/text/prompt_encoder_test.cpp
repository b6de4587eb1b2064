#include "models/ltx/text/prompt_encoder.h"

#include <cmath>

#include "models/gemma/test_model.h"
#include "models/ltx/text/duration_head.h"
#include "support/checkpoint.h"

namespace kinevox::ltx {
namespace {

using gemma::Resaved;
using testing::HasSubstr;

// The files of the generated `model`, with the Gemma of `gemma_model`.
struct Files {
  explicit Files(const std::string& model) : Files(model, model) {}
  Files(const std::string& model, const std::string& gemma_model)
      : transformer(std::make_shared<Resaved>(
            test_model(model) / (model.ends_with("2.3")
                                     ? "ltx-2.3-22b-distilled-1.1.safetensors"
                                     : "diffusion_models/ltx-2.5-22b-distilled-transformer-bf16.safetensors"))),
        gemma(gemma_model) {}

  TextModel model(Device device = kHost, DType dtype = DType::f32) const {
    return {Weights(transformer, device).with(dtype), gemma.weights(device).with(dtype), gemma.config()};
  }

  std::string refusal() const {
    return error_from(ErrorCode::bad_model, [&] { const PromptEncoder encoder(model(), {}); });
  }

  std::shared_ptr<Resaved> transformer;
  gemma::TestGemma gemma;
};

std::shared_ptr<Resaved> duration_head_of(const std::string& model) {
  return std::make_shared<Resaved>(test_model(model) / "model_patches/ltx-2.5-duration-head-bf16.safetensors");
}

class PromptParity : public gemma::TextParity {
 protected:
  void expect_reference_embeddings(const Both<Tensor>& embeddings, double tolerance) const {
    EXPECT_TRUE(is_close(cast(embeddings.video, DType::f32), reference["short.video"], tolerance));
    EXPECT_TRUE(is_close(cast(embeddings.audio, DType::f32), reference["short.audio"], tolerance));
  }

  Files files{model};
};

INSTANTIATE_TEST_SUITE_P(, PromptParity, gemma::devices_and_versions());

constexpr double kTolerance = 1e-4;

TEST_P(PromptParity, TheProjectionsMatch) {
  const Tensor all = reference["short.states"];  // [states, tokens, width]
  const int count = static_cast<int>(all.size(0));
  const int width = static_cast<int>(all.size(2));
  std::vector<Tensor> states(count);
  for (int i = 0; i < count; ++i) states[i] = reshape(slice(all, 0, i, i + 1), {-1, width});
  const TextModel m = files.model(device);
  const Weights w = (files.gemma.is_packed ? m.gemma : m.transformer) / "text_embedding_projection";
  for (const std::string modality : {"video", "audio"}) {
    const Tensor expected = reference["short." + modality + "_features"];
    const Projection projection(w / (modality + "_aggregate_embed"),
                                {.state_width = width, .states = count, .out = static_cast<int>(expected.size(1))});
    EXPECT_TRUE(is_close(projection(stack_states(states)), expected, 1e-5)) << modality;
  }
}

TEST_P(PromptParity, TheConnectorsMatch) {
  const Weights w = files.model(device).transformer;
  for (const std::string modality : {"video", "audio"}) {
    const Connector connector(w, read_connector_config(w, modality), {});
    EXPECT_TRUE(
        is_close(connector(reference["short." + modality + "_features"]), reference["short." + modality], 1e-5));
  }
}

TEST_P(PromptParity, TheEmbeddingsMatch) {
  expect_reference_embeddings(PromptEncoder(files.model(device), {})(ids), kTolerance);
}

TEST_P(PromptParity, TheLongestPromptMatches) {
  const Both<Tensor> embeddings = PromptEncoder(files.model(device), {})(to_ints(reference["long.ids"]));
  const auto every_16th = [](const Tensor& x) { return slice(reshape(x, {-1, 16 * x.size(1)}), 1, 0, x.size(1)); };
  EXPECT_TRUE(is_close(every_16th(embeddings.video), reference["long.video"], kTolerance));
  EXPECT_TRUE(is_close(every_16th(embeddings.audio), reference["long.audio"], kTolerance));
}

TEST_P(PromptParity, InBf16ItStaysCloseAndStaysBf16) {
  const Both<Tensor> embeddings = PromptEncoder(files.model(device, DType::bf16), {})(ids);
  EXPECT_EQ(embeddings.video.dtype(), DType::bf16);
  EXPECT_EQ(embeddings.audio.dtype(), DType::bf16);
  expect_reference_embeddings(embeddings, 5e-2);
}

TEST_P(PromptParity, ATransformerThatHasLostItsMetadataGivesTheSame) {
  files.transformer->new_metadata = {
      {"config", std::nullopt}, {"model_version", std::nullopt}, {"gemma_source_checkpoint", "{'gemma"}};
  expect_reference_embeddings(PromptEncoder(files.model(device), {})(ids), kTolerance);
}

TEST_P(PromptParity, StreamedEqualsResident) {
  const TextModel m = files.model(device, video_dtype(device));
  const Both<Tensor> resident = PromptEncoder(m, {})(ids);
  for (const Residency& residency : {Residency{0, false}, Residency{2, true}, Residency{7, true}}) {
    const Both<Tensor> streamed = PromptEncoder(m, residency)(ids);
    EXPECT_TRUE(to_floats(streamed.video) == to_floats(resident.video)) << residency.resident;
    EXPECT_TRUE(to_floats(streamed.audio) == to_floats(resident.audio)) << residency.resident;
  }
}

// No other product has inputs nearly as wide.
TEST(Projection, TakesFeaturesOfTheRealWidth) {
  constexpr Projection::Spec kSpec = {.state_width = 3840, .states = 49, .out = 5};
  const Tensor matrix = cast(random_tensor({kSpec.out, 3840 * 49}, 1), DType::bf16);
  const Tensor bias = random_tensor({kSpec.out}, 2);
  const Tensor features = random_tensor({3, 3840 * 49}, 3);
  const Tensor expected = matmul(features, transpose(cast(matrix, DType::f32), 0, 1)) * std::sqrt(5.0F / 3840) + bias;
  for (const Device device : available_devices()) {
    const Projection projection(weights_of({{"weight", matrix}, {"bias", bias}}, device), kSpec);
    EXPECT_TRUE(is_close(projection(to_device(features, device)), expected, 1e-4));
  }
}

TEST(PromptEncoder, ProgressCountsEveryStepAndCanCancel) {
  const Files files("ltx-2.3");
  std::vector<std::pair<int, int>> seen;
  const auto note = [&](int done, int total) { seen.emplace_back(done, total); };
  const auto expect_steps = [&](int total) {
    ASSERT_EQ(std::ssize(seen), total);
    for (int i = 0; i < total; ++i) EXPECT_EQ(seen[i], std::pair(i + 1, total));
    seen.clear();
  };
  const PromptEncoder encoder(files.model(), {}, note);
  expect_steps(6 + 2 + 2);
  encoder(std::vector{2}, note);
  expect_steps(6 + 2 + 2 + 2);
  const auto cancel = [](int, int) { throw Error({.code = ErrorCode::cancelled, .cause = "Stopped."}); };
  EXPECT_THAT(error_from(ErrorCode::cancelled, [&] { encoder(std::vector{2}, cancel); }), HasSubstr("Stopped."));
}

TEST(PromptEncoder, RefusesAPromptThatIsTooLong) {
  const PromptEncoder encoder(Files("ltx-2.5").model(), {});
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { encoder(std::vector(kPromptTokens + 1, 2)); }),
              HasSubstr("1025 tokens, and LTX reads at most 1024"));
}

TEST(PromptEncoder, RefusesAGemmaThatTheTransformerWasNotTrainedWith) {
  EXPECT_THAT(Files("ltx-2.3", "ltx-2.5").refusal(), HasSubstr("trained with Gemma 3"));
  EXPECT_THAT(Files("ltx-2.5", "ltx-2.3").refusal(), HasSubstr("is stock Gemma 3"));

  const Files files("ltx-2.5");
  files.gemma.file->replace_in_metadata("gemma_config", "ltx-v1", "ltx-v2");
  EXPECT_THAT(files.refusal(), testing::ContainsRegex("is gemma4-12b-ltx-v2, .* trained with gemma4-12b-ltx-v1"));
  files.gemma.file->replace_in_metadata("gemma_config", "gemma_version", "other");
  EXPECT_THAT(files.refusal(), HasSubstr("is stock Gemma 4"));
  files.transformer->new_metadata["gemma_source_checkpoint"] = std::nullopt;
  EXPECT_THAT(files.refusal(), HasSubstr("is stock Gemma 4"));
}

TEST(PromptEncoder, BlamesAGemmaOfAnotherSize) {
  const Files files("ltx-2.3");
  TextModel model = files.model();
  model.gemma_config.width *= 2;
  EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { const PromptEncoder encoder(model, {}); }),
              testing::AllOf(testing::StartsWith(model.gemma.source().file()), HasSubstr("Use the text encoder")));
}

TEST(PromptEncoder, NoticesAConnectorThatLacksItsLastBlock) {
  const Files files("ltx-2.5");
  files.transformer->rename("model.diffusion_model.audio_embeddings_connector.transformer_1d_blocks.1.", "other.");
  EXPECT_THAT(files.refusal(), HasSubstr("connector_num_layers = 2, but the tensors of 1 blocks"));
}

TEST(DurationHead, MatchesTheReference) {
  for (const Device device : available_devices()) {
    const Fixture reference("ltx/text-2.5", device);
    const double seconds = predict_seconds(Weights(duration_head_of("ltx-2.5"), device),
                                           {reference["short.video"], reference["short.audio"]});
    EXPECT_NEAR(seconds, to_floats(reference["short.seconds"]).front(), 1e-5);
  }
}

TEST(TextLayout, EveryPublishedTensorOfTheProjectionsAndConnectorsIsRead) {
  for (const std::string model : {"hollow/ltx-2.3", "hollow/ltx-2.5"}) {
    const Files files(model);
    files.transformer->thin = files.gemma.file->thin = true;
    const PromptEncoder encoder(files.model(), {});
    for (const char* part : {"_embeddings_connector.", "text_embedding_projection."}) {
      EXPECT_TRUE(files.transformer->unread(part).empty() && files.gemma.file->unread(part).empty()) << model << part;
    }
  }
}

TEST(TextLayout, EveryPublishedTensorOfTheDurationHeadIsRead) {
  const auto file = duration_head_of("hollow/ltx-2.5");
  predict_seconds(Weights(file, kHost), {zeros({1, 4096}, kHost), zeros({1, 2048}, kHost)});
  EXPECT_TRUE(file->unread().empty());
}

}  // namespace
}  // namespace kinevox::ltx
