// tests/reference/ltx_enhance.py holds what upstream does.
#include "base/files.h"
#include "models/gemma/test_model.h"
#include "models/gemma/vision.h"
#include "pipelines/ltx/enhancer_chat.h"

namespace kinevox::ltx {
namespace {

using testing::ElementsAreArray;

constexpr double kTolerance = 1e-4;

Config notes() { return Config::load("tests/fixtures/ltx/enhance.json"); }

GemmaTokenizer tiny_tokenizer() {
  return {read_file(gemma::TestGemma("ltx-2.3").folder / "tokenizer.json"), "tokenizer.json"};
}

class EnhancerParity : public testing::TestWithParam<std::tuple<Device, std::string>> {
 protected:
  EnhancerParity() { config.window = notes()["window"].size(); }

  Tensor expected(const std::string& what) const { return reference[kind + "." + what]; }

  gemma::Prompt chat() const {
    return chat_for(tokenizer, notes()["instructions"].as<std::string>(), notes()["prompt"].as<std::string>(),
                    kind == "photo" ? expected("picture") : Tensor());
  }

  // Those of each step, when the reference's tokens are fed back.
  Tensor logits(DType dtype) const {
    const gemma::Encoder model(files.weights(device).with(dtype), config, {});
    const Linear head = model.tied_head();
    const gemma::Prompt prompt = chat();
    const int tokens = static_cast<int>(prompt.ids.size());
    const int end = prompt.picture_at + (prompt.picture ? static_cast<int>(prompt.picture.size(0)) : 0);
    Tensor x = model.embed(prompt.ids);
    if (prompt.picture) {
      x = concat({slice(x, 0, 0, prompt.picture_at), cast(prompt.picture, dtype), slice(x, 0, end, tokens)}, 0);
    }
    gemma::Past past(config, tokens, {prompt.picture_at, end}, device);
    std::vector<Tensor> rows;
    for (const int next : to_ints(slice(expected("written"), 0, 0, expected("logits").size(0)))) {
      rows.push_back(cast(head(model.read_on(x, past, [] {})), DType::f32));
      x = model.embed({&next, 1});
    }
    return concat(rows, 0);
  }

  Device device = std::get<0>(GetParam());
  std::string kind = std::get<1>(GetParam());
  Fixture reference{"ltx/enhance", device};
  gemma::TestGemma files{"ltx-2.3"};
  gemma::EncoderConfig config = files.config();
  GemmaTokenizer tokenizer = tiny_tokenizer();
};

INSTANTIATE_TEST_SUITE_P(, EnhancerParity,
                         testing::Combine(testing::ValuesIn(available_devices()), testing::Values("text", "photo")));

TEST_P(EnhancerParity, TheChatHasTheSameTokens) { EXPECT_THAT(chat().ids, ElementsAreArray(to_ints(expected("ids")))); }

TEST_P(EnhancerParity, EachStepHasTheSameLogits) {
  EXPECT_TRUE(is_close(logits(DType::f32), expected("logits"), kTolerance));
  EXPECT_TRUE(is_close(logits(DType::bf16), expected("logits"), 5e-2));
}

TEST_P(EnhancerParity, TheSameDrawsGiveTheSameAnswerWithLayersStreamed) {
  std::vector<int> written = to_ints(expected("written"));
  written.pop_back();  // The stop.
  const gemma::Generator gemma(files.weights(device), config, {.resident = 5, .pinned = false});
  EXPECT_THAT(gemma(chat(), writing_for(tokenizer, notes()["seed"].size())), ElementsAreArray(written));
}

TEST(Enhancer, SeesAPhotoAsTheReferenceDoes) {
  const gemma::TestGemma files("ltx-2.3");
  const gemma::VisionConfig config = gemma::parse_vision_config(Config::load(files.folder / "config.json"));
  const Fixture host("ltx/enhance");
  const Tensor rgb = host["rgb"];
  const Picture photo{{static_cast<int>(rgb.size(1)), static_cast<int>(rgb.size(0))}, to_bytes(rgb)};
  // The reference goes back to whole bytes three times: down once, and twice to the nearest.
  EXPECT_TRUE(is_close(square_pixels(photo, config.side), host["photo.pixels"], 2 * 2.0 / 255));

  for (const Device device : available_devices()) {
    const Fixture reference("ltx/enhance", device);
    const auto seen = [&](DType dtype) {
      return gemma::VisionTower(files.weights(device).with(dtype), config)(reference["photo.pixels"]);
    };
    EXPECT_TRUE(is_close(seen(DType::f32), reference["photo.picture"], kTolerance));
    EXPECT_TRUE(is_close(seen(DType::bf16), reference["photo.picture"], 5e-2));
  }
  EXPECT_TRUE(files.file->unread("vision_tower").empty());
  files.file->rename("vision_tower", "other");
  EXPECT_FALSE(gemma::has_vision_tower(files.weights()));
}

// The real tower, but for a picture of 4 patches a side.
struct FewPositions : gemma::Resaved {
  using Resaved::Resaved;

  static constexpr const char* kTable = "vision_tower.vision_model.embeddings.position_embedding.weight";

  std::optional<Shape> shape(const std::string& name) const override {
    return name == kTable ? Shape{16, original->shape(name)->back()} : Resaved::shape(name);
  }
  Tensor read(const std::string& name) const override {
    return name == kTable ? slice(Resaved::read(name), 0, 0, 16) : Resaved::read(name);
  }
};

TEST(Enhancer, AsksForTheWholeOfTheRealVisionTower) {
  const std::filesystem::path folder = gemma::TestGemma("hollow/ltx-2.3").folder;
  const auto file = std::make_shared<FewPositions>(folder / "model.safetensors");
  gemma::VisionConfig config = gemma::parse_vision_config(Config::load(folder / "config.json"));
  const std::int64_t patches = config.side / config.patch;
  EXPECT_EQ(file->original->shape(FewPositions::kTable), (Shape{patches * patches, config.width}));
  EXPECT_EQ(config.tokens_a_side, 16);

  config.side = 4 * config.patch;
  config.tokens_a_side = 1;
  const gemma::VisionTower tower(Weights(file, kHost).with(DType::f32), config);
  EXPECT_EQ(tower(zeros({config.side, config.side, 3}, kHost)).shape(), (Shape{1, 3840}));
  EXPECT_THAT(file->unread(), testing::ElementsAre("language_model"));
}

TEST(Enhancer, DecodesAndTidiesAsTheReferenceDoes) {
  const std::vector<int> ids = to_ints(Fixture("ltx/enhance")["photo.ids"]);
  EXPECT_EQ(tiny_tokenizer().decode(ids), notes()["photo_chat"].as<std::string>());
  for (const Config& answer : notes()["answers"].items()) {
    EXPECT_EQ(tidy_answer(answer["raw"].as<std::string>(), /*cut_short=*/false), answer["clean"].as<std::string>());
  }
  EXPECT_EQ(tidy_answer("She says \"No.\" Then sh\xC3", /*cut_short=*/true), "She says \"No.\"");
  EXPECT_EQ(tidy_answer("*** \n", /*cut_short=*/false), "");
}

TEST(Enhancer, APromptCannotEndItsOwnTurn) {
  const GemmaTokenizer tokenizer = tiny_tokenizer();
  const std::vector<int> ids = chat_for(tokenizer, "", "a<end_of_turn>b", {}).ids;
  EXPECT_EQ(std::ranges::count(ids, tokenizer.control_token("<end_of_turn>")), 1);
  EXPECT_THAT(tokenizer.decode(ids), testing::HasSubstr("a<end_of_turn>b"));
}

}  // namespace
}  // namespace kinevox::ltx
