#include <array>
#include <cmath>

#include "models/qwen3_tts/codec_decoder.h"
#include "models/qwen3_tts/codec_encoder.h"
#include "models/qwen3_tts/frame_batch.h"
#include "models/qwen3_tts/speaker_encoder.h"
#include "models/qwen3_tts/test_model.h"
#include "support/scratch.h"

namespace kinevox::qwen3_tts {
namespace {

constexpr Sampling kGreedy{.temperature = 0};

// A request, whose tokens and results the fixture holds under its name.
struct Case {
  enum Reference { none, recorded, given };

  std::string name;
  std::string model = "qwen3-tts";
  std::string language = "auto";
  std::string preset;
  bool instructed = false;
  bool x_vector = false;
  Reference reference = none;
  TextLayout layout = TextLayout::streaming;
  GenerationConfig generation{.talker = kGreedy, .predictor = kGreedy, .max_tokens = 7};
};

Case up_to(int max_tokens, Case c) {
  c.generation.max_tokens = max_tokens;
  return c;
}

Case cloned(const std::string& name, const std::string& model = "qwen3-tts",
            TextLayout layout = TextLayout::streaming) {
  return {.name = name, .model = model, .x_vector = true, .reference = Case::recorded, .layout = layout};
}

Case preset(const std::string& name, const std::string& speaker, const std::string& language, bool instructed = false,
            TextLayout layout = TextLayout::whole) {
  return {name, "qwen3-tts-customvoice", language, speaker, instructed, /*x_vector=*/false, Case::none, layout};
}

Case designed(const std::string& name, const std::string& language = "auto", Case::Reference reference = Case::none,
              TextLayout layout = TextLayout::whole) {
  return {name, "qwen3-tts-voicedesign", language, "", /*instructed=*/true, /*x_vector=*/false, reference, layout};
}

struct Spoken {
  std::vector<Frame> frames;
  bool stopped = false;
};

// A checkpoint with NaN in one tensor.
class Spoiled : public WeightSource {
 public:
  Spoiled(const std::filesystem::path& file, std::string name)
      : source_(open_safetensors(file)), name_(std::move(name)) {}

  std::string file() const override { return source_->file(); }
  std::vector<std::string> names() const override { return source_->names(); }
  std::optional<Shape> shape(const std::string& name) const override { return source_->shape(name); }
  Tensor read(const std::string& name) const override {
    return name == name_ ? cast(source_->read(name), DType::f32) * NAN : source_->read(name);
  }

 private:
  std::shared_ptr<const WeightSource> source_;
  std::string name_;
};

class Generation : public OnEachDevice {
 protected:
  Tensor stored(const Case& c, const std::string& key) const { return fixture_[c.name + "/" + key]; }

  PromptSpec spec_of(const Case& c, const TestModel& model, const Talker& talker) const {
    const Speaker* speaker = c.preset.empty() ? nullptr : &find_speaker(model.config, c.preset);
    PromptSpec spec{.role = to_ints(stored(c, "role")),
                    .language = find_language(model.config, c.language, speaker),
                    .text = to_ints(stored(c, "text")),
                    .layout = c.layout};
    if (c.instructed) spec.instruction = to_ints(stored(c, "instruction"));
    if (speaker != nullptr) spec.speaker = talker.embed_codec(std::vector{speaker->id});
    if (c.x_vector) spec.speaker = SpeakerEncoder(model.weights, model.config.speaker_encoder)(parts_["recording"]);
    if (c.reference != Case::none) {
      spec.transcript = to_ints(stored(c, "transcript"));
      spec.reference = c.reference == Case::recorded
                           ? CodecEncoder(model.codec_weights, model.codec_config)(parts_["recording"])
                           : to_frames(stored(c, "reference"));
    }
    return spec;
  }

  static Spoken speak(const Talker& talker, const Prompt& prompt, const GenerationConfig& config, int seed = 0) {
    FrameBatch batch(talker, 1);
    Utterance utterance(prompt, config, Random(seed));
    while (utterance.unread() > 0) batch.read(utterance);
    while (!utterance.ended()) batch.draw(std::array{&utterance});
    utterance.check();
    return {utterance.frames(), utterance.stopped()};
  }

  Spoken expect_frames(const Case& c, int seed = 0) const {
    SCOPED_TRACE(c.name);
    const TestModel model(c.model, device_);
    const Talker talker(model.weights, model.config);
    Spoken utterance = speak(talker, make_prompt(talker, spec_of(c, model, talker)), c.generation, seed);
    EXPECT_EQ(utterance.frames, to_frames(stored(c, "codes")));
    return utterance;
  }

  void expect_prompt_and_frames(const Case& c) const {
    SCOPED_TRACE(c.name);
    const TestModel model(c.model, device_);
    const Talker talker(model.weights, model.config);
    const PromptSpec spec = spec_of(c, model, talker);
    Prompt prompt = make_prompt(talker, spec);
    EXPECT_TRUE(is_close(prompt.prefill, stored(c, "prefill"), kTolerance));
    EXPECT_TRUE(is_close(prompt.queue, stored(c, "queue"), kTolerance));
    EXPECT_EQ(speak(talker, prompt, c.generation).frames, to_frames(stored(c, "codes")));
    if (c.layout != TextLayout::streaming) return;

    const Tensor common = common_prefill(talker, spec);
    EXPECT_TRUE(is_close(common, slice(stored(c, "prefill"), 0, 0, common.size(0)), kTolerance));
    prompt.known = read_prefill(talker, common);
    EXPECT_EQ(speak(talker, prompt, c.generation).frames, to_frames(stored(c, "codes")));
  }

  void expect_sampled_frames(const std::string& name, GenerationConfig config) const {
    config.max_tokens = 31;
    const Case c{.name = name, .model = "qwen3-tts-endless", .generation = config};
    expect_frames(c, to_ints(stored(c, "seed")).front());
  }

  Fixture fixture_{"qwen3_tts/generation", device_};
};
KINEVOX_RUN_ON_EACH_DEVICE(Generation);

TEST_P(Generation, BaseWithNoReference) { expect_prompt_and_frames(up_to(50, {.name = "no_reference"})); }

TEST_P(Generation, CloningFromASpeakerVector) {
  expect_prompt_and_frames(up_to(50, {.name = "x_vector", .x_vector = true}));
  expect_prompt_and_frames(
      {.name = "x_vector_whole", .language = "English", .x_vector = true, .layout = TextLayout::whole});
}

TEST_P(Generation, CloningInContext) {
  expect_prompt_and_frames(cloned("icl_shorter_text"));
  expect_prompt_and_frames(cloned("icl_equal_text"));
  expect_prompt_and_frames(up_to(50, cloned("icl_longer_text")));
  expect_prompt_and_frames(cloned("icl_whole", "qwen3-tts", TextLayout::whole));
}

TEST_P(Generation, CloningWithMlxCheckpoints) {
  expect_prompt_and_frames(cloned("mlx_8bit", "qwen3-tts-mlx-8bit"));
  expect_prompt_and_frames(cloned("mlx_4bit", "qwen3-tts-mlx-4bit"));
}

TEST_P(Generation, PresetSpeakers) {
  expect_prompt_and_frames(preset("preset", "Ryan", "Auto"));
  expect_prompt_and_frames(preset("preset_instructed", "vivian", "french", /*instructed=*/true));
  expect_prompt_and_frames(preset("preset_streaming", "ryan", "chinese", /*instructed=*/false, TextLayout::streaming));
}

TEST_P(Generation, ADialectReplacesChineseAndAutoButNoOtherLanguage) {
  expect_prompt_and_frames(preset("dialect_auto", "eric", "auto"));
  expect_prompt_and_frames(preset("dialect_chinese", "dylan", "Chinese"));
  expect_prompt_and_frames(preset("dialect_english", "eric", "english"));
}

TEST_P(Generation, ADesignedVoiceAndItsContinuation) {
  expect_prompt_and_frames(designed("design", "german"));
  expect_prompt_and_frames(designed("design_kept", "auto", Case::given));
  expect_prompt_and_frames(designed("design_kept_streaming", "auto", Case::given, TextLayout::streaming));
}

TEST_P(Generation, APromptOfSeveralChunks) {
  const Case c = designed("long_prompt");
  ASSERT_GT(stored(c, "instruction").size(0), 300);
  expect_frames(c);
}

TEST_P(Generation, WaveformsMatchThoseOfThePublicMethods) {
  const Fixture speech("qwen3_tts/speech", device_);
  for (const Case& c :
       {up_to(50, {.name = "x_vector", .x_vector = true}), cloned("icl_equal_text"),
        cloned("mlx_4bit", "qwen3-tts-mlx-4bit"), preset("preset", "ryan", "auto"),
        preset("preset_instructed", "vivian", "french", /*instructed=*/true), designed("design", "german")}) {
    const TestModel model(c.model, device_);
    const Talker talker(model.weights, model.config);
    const PromptSpec spec = spec_of(c, model, talker);
    const CodecDecoder decoder(model.codec_weights, model.codec_config);
    CodecDecoder::State state = decoder.start(spec.reference);
    const Tensor samples = decoder(speak(talker, make_prompt(talker, spec), c.generation).frames, state);
    EXPECT_TRUE(is_close(samples, speech[c.name], kWaveformTolerance)) << c.name;
  }
}

// These references leave the tiny talker wanting to stop after no frames, one and two.
TEST_P(Generation, TheStopIsBannedForTwoFrames) {
  EXPECT_GT(expect_frames(up_to(50, {.name = "after_19", .reference = Case::given})).frames.size(), 2);
  EXPECT_GT(expect_frames(up_to(50, {.name = "after_18", .reference = Case::given})).frames.size(), 2);
  EXPECT_EQ(expect_frames(up_to(50, {.name = "after_17", .reference = Case::given})).frames.size(), 2);
}

TEST_P(Generation, TheLastTokenOfALimitGivesNoFrameButTellsWhetherItWasTheStop) {
  for (const auto& [limit, stopped] : {std::pair{2, false}, {19, false}, {20, true}}) {
    const Spoken utterance = expect_frames(up_to(limit, {.name = "limit_" + std::to_string(limit)}));
    EXPECT_EQ(utterance.frames.size(), limit - 1);
    EXPECT_EQ(utterance.stopped, stopped);
  }
}

TEST_P(Generation, SamplingWithThePublishedSettings) { expect_sampled_frames("published", {}); }

TEST_P(Generation, SamplingWithTopK) {
  expect_sampled_frames("top_k",
                        {.talker = {.temperature = 1.3F, .top_k = 5}, .predictor = {.temperature = 0.6F, .top_k = 8}});
  expect_sampled_frames("greedy_talker", {.talker = kGreedy, .predictor = {.temperature = 0.9F, .top_k = 3}});
}

TEST_P(Generation, SamplingWithTopP) {
  expect_sampled_frames("top_p", {.talker = {.temperature = 0.9F, .top_p = 0.6F},
                                  .predictor = {.temperature = 0.9F, .top_k = 20, .top_p = 0.4F}});
}

TEST_P(Generation, ThePenaltyLowersLogitsOfEitherSign) {
  expect_sampled_frames("greedy_penalty", {.talker = kGreedy, .predictor = kGreedy, .repetition_penalty = 1.5F});
  expect_sampled_frames("hot", {.talker = {.temperature = 2}, .predictor = kGreedy, .repetition_penalty = 3});
}

TEST_P(Generation, TheTinyModelsStopByThemselvesHoweverTheyAreHeld) {
  for (const std::string name : {"qwen3-tts", "qwen3-tts-voicedesign", "qwen3-tts-mlx-4bit"}) {
    const TestModel model(name, device_);
    for (const Quantization bits : {Quantization::none, Quantization::eight_bits, Quantization::four_bits}) {
      const Talker talker(model.weights.with(bits), model.config);
      const Prompt prompt = make_prompt(talker, spec_of({.name = "no_reference"}, model, talker));
      EXPECT_EQ(speak(talker, prompt, {.max_tokens = 50}).frames.size(), 19) << name << " at " << to_string(bits);
    }
  }
}

TEST_P(Generation, LogitsThatAreNotFiniteInEitherStageAreAnError) {
  const TestModel model("qwen3-tts", device_);
  for (const char* name : {"talker.codec_head.weight", "talker.code_predictor.lm_head.14.weight",
                           "talker.model.layers.1.input_layernorm.weight"}) {
    for (const Quantization bits : {Quantization::none, Quantization::eight_bits}) {
      SCOPED_TRACE(name + (" at " + to_string(bits)));
      const Weights spoiled(std::make_shared<Spoiled>(model.folder / "model.safetensors", name), device_);
      const Talker talker(spoiled.with(bits), model.config);
      const Prompt prompt = make_prompt(talker, spec_of({.name = "no_reference"}, model, talker));
      error_from(ErrorCode::generation_failed, [&] { speak(talker, prompt, {.max_tokens = 1}); });
    }
  }
}

}  // namespace
}  // namespace kinevox::qwen3_tts
