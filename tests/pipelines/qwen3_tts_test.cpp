#include <fcntl.h>

#include <array>
#include <cstring>
#include <set>

#include "base/config.h"
#include "base/files.h"
#include "media/audio_encoder.h"
#include "pipelines/listener.h"
#include "pipelines/qwen3_tts/plan.h"
#include "pipelines/qwen3_tts/stage.h"
#include "support/parity.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Gt;
using testing::HasSubstr;
using testing::Lt;
using testing::StartsWith;

constexpr std::size_t kFrame = 1920;
constexpr std::size_t kTinyFrames = 19;  // After which a tiny model stops, whatever the text.
constexpr double kTolerance = 5e-5;
constexpr const char* kText = "Hello there.";

SpeechModel model_in(const std::filesystem::path& folder) {
  return {SpeechModel::Family::qwen3_tts, folder.filename(), folder, folder / "speech_tokenizer"};
}

SpeechModel tiny(const std::string& suffix = "") { return model_in(test_model("qwen3-tts" + suffix)); }

// Real configurations with no tokenizer, so that what is refused was refused before loading.
SpeechModel hollow(const std::string& suffix) { return model_in(test_model("hollow/qwen3-tts" + suffix)); }

// With the settings of the stored waveforms.
SpeechRequest exact(SpeechRequest request) {
  request.sampling.temperature = 0;
  request.quantize = Quantization::none;
  return request;
}

Tensor every(int step, const std::vector<float>& samples) {
  std::vector<float> kept;
  for (std::size_t i = 0; i < samples.size(); i += step) kept.push_back(samples[i]);
  return from_floats(kept, {std::ssize(kept), 1}, kHost);
}

class QwenPipeline : public testing::Test {
 protected:
  std::filesystem::path write_wav(const std::string& name, const std::vector<float>& samples) const {
    const Descriptor file = open_file(folder.path() / name, O_WRONLY | O_CREAT);
    AudioEncoder encoder(file.get(), name, AudioFormat::wav, 24000);
    encoder.write(samples);
    encoder.finish();
    return folder.path() / name;
  }

  ScratchFolder folder;
  const std::filesystem::path recording = write_wav("me.wav", to_floats(Fixture("qwen3_tts/parts")["recording"]));
  const Config inputs = Config::load("tests/fixtures/pipelines/speech.json");
  const std::string paragraphs = inputs["paragraphs"].as<std::string>();
};

TEST_F(QwenPipeline, AShortTextGivesTheReferenceWaveform) {
  const std::vector<std::tuple<std::string, std::string, SpeechRequest>> cases = {
      {"x_vector", "", {.text = std::string("\n ") + kText + "\n", .ref_audio = recording}},
      {"icl_equal_text", "", {.text = kText, .ref_audio = recording, .ref_text = "A tone.\n", .max_tokens = 7}},
      {"mlx_4bit", "-mlx-4bit", {.text = kText, .ref_audio = recording, .ref_text = "A tone.", .max_tokens = 7}},
      {"preset", "-customvoice", {.text = kText, .max_tokens = 7}},
      {"preset_instructed",
       "-customvoice",
       {.text = kText, .voice = "Vivian", .instruct = "Speak slowly.", .language = "fr-FR", .max_tokens = 7}},
      {"design", "-voicedesign", {.text = kText, .instruct = "Speak slowly.", .language = "German", .max_tokens = 7}}};
  const Fixture reference("qwen3_tts/speech");
  for (const auto& [name, suffix, request] : cases) {
    const Heard heard = hear(tiny(suffix), exact(request));
    EXPECT_TRUE(is_close(every(1, heard.samples), reference[name], kTolerance)) << name;
    EXPECT_EQ(heard.outcome.truncated, request.max_tokens.has_value()) << name;
  }
}

TEST_F(QwenPipeline, SeveralSentencesAreStillOnePiece) {
  const Heard heard =
      hear(tiny("-customvoice"), exact({.text = inputs["sentences"].as<std::string>(), .voice = "serena"}));
  EXPECT_TRUE(
      is_close(every(inputs["step"].size(), heard.samples), Fixture("pipelines/speech")["sentences"], kTolerance));
  EXPECT_EQ(heard.outcome.pieces, 1);
}

TEST_F(QwenPipeline, AMadeUpVoiceCarriesOnFromItsFirstPiece) {
  const Fixture reference("pipelines/speech");
  const Heard base = hear(tiny(), exact({.text = paragraphs}));
  const Heard design =
      hear(tiny("-voicedesign"), exact({.text = paragraphs, .instruct = inputs["instruction"].as<std::string>()}));
  EXPECT_TRUE(is_close(every(inputs["step"].size(), base.samples), reference["base_pieces"], kTolerance));
  EXPECT_TRUE(is_close(every(inputs["step"].size(), design.samples), reference["design_pieces"], kTolerance));
  EXPECT_EQ(base.outcome.pieces, 2);
}

TEST_F(QwenPipeline, LiveTextStartsAtItsFirstClauseAndKeepsItsMadeUpVoice) {
  const auto pipeline = open_speech_pipeline(tiny("-voicedesign"), kHost, Quantization::none);
  const auto say = [&](const std::string& clause) {
    Heard heard;
    Narration narration(*pipeline, exact({.instruct = "Speak slowly."}), heard.sink(/*live=*/true), /*more_text=*/true);
    narration.add_text(clause);
    EXPECT_FALSE(narration.has_piece());
    for (const char* text : {", we all went ", "out to see. It was cold "}) {
      narration.add_text(text);
      EXPECT_TRUE(narration.has_piece());
      narration.say_piece();
    }
    narration.end_text();
    const auto said = std::ssize(heard.samples);
    narration.say_piece();
    EXPECT_TRUE(narration.finished());
    EXPECT_EQ(std::ranges::count(heard.samples, 0.F) / kFrame, 1 + 2);  // The pauses of a clause and a sentence.
    return std::vector(heard.samples.begin() + said, heard.samples.end());
  };
  // The last piece has the same words, so it can differ only by carrying on from the first.
  EXPECT_FALSE(say("When the rain had stopped at last") == say("After the long night was over"));
}

TEST_F(QwenPipeline, EachPieceOfAClonedVoiceStartsFromTheRecording) {
  const auto say = [&](const std::string& text) {
    return hear(tiny(), exact({.text = text, .ref_audio = recording, .ref_text = "A tone."})).samples;
  };
  const std::size_t gap = paragraphs.find("\n\n");
  std::vector<float> expected = say(paragraphs.substr(0, gap));
  expected.resize(expected.size() + 6 * kFrame);
  std::ranges::copy(say(paragraphs.substr(gap)), std::back_inserter(expected));
  EXPECT_TRUE(say(paragraphs) == expected);
}

// The turns that each piece took.
std::vector<int> turns_of(Narration& narration) {
  std::vector<int> turns;
  while (!narration.finished()) {
    turns.push_back(1);
    while (!narration.take_turn()) ++turns.back();
  }
  return turns;
}

TEST_F(QwenPipeline, PiecesMadeSideBySideAreThoseMadeInTurn) {
  const auto pipeline = open_speech_pipeline(tiny("-customvoice"), kHost, std::nullopt);
  SpeechRequest request{.text = paragraphs + "\n\n" + paragraphs, .seed = 3};
  Heard together, in_turn;
  Narration batched(*pipeline, request, together.sink(/*live=*/false));
  request.max_tokens = 1000;  // Each piece's limit then depends on those before it.
  Narration limited(*pipeline, request, in_turn.sink(/*live=*/false));
  EXPECT_THAT(turns_of(batched), ElementsAre(Gt(kTinyFrames), Lt(kTinyFrames), Lt(kTinyFrames), testing::_));
  EXPECT_THAT(turns_of(limited), testing::Each(Gt(kTinyFrames)));
  EXPECT_TRUE(together.samples == in_turn.samples);

  // A listener has two pieces to hear before any is slowed by a later one.
  request.max_tokens.reset();
  Heard live;
  Narration streamed(*pipeline, request, live.sink(/*live=*/true));
  EXPECT_THAT(turns_of(streamed), ElementsAre(Gt(kTinyFrames), Gt(kTinyFrames), Gt(kTinyFrames), Lt(kTinyFrames)));
  EXPECT_TRUE(live.samples == in_turn.samples);
}

TEST_F(QwenPipeline, NarrationsShareFramesAndOutliveOneThatIsAbandoned) {
  const auto pipeline = open_speech_pipeline(tiny("-customvoice"), kHost, std::nullopt);
  Heard first, second;
  Narration one(*pipeline, {.text = kText, .seed = 1}, first.sink(/*live=*/true));
  Narration other(*pipeline, {.text = "Good morning.", .seed = 2}, second.sink(/*live=*/true));
  auto leaving = std::make_unique<Narration>(*pipeline, SpeechRequest{.text = paragraphs}, SpeechSink{});
  for (int round = 0; round < 4; ++round) {
    for (Narration* narration : {&one, &other, leaving.get()}) ASSERT_FALSE(narration->take_turn());
  }
  EXPECT_FALSE(first.samples.empty() || second.samples.empty());
  leaving.reset();
  one.say_piece();
  EXPECT_LT(turns_of(other).front(), 4);
  EXPECT_TRUE(first.samples == hear(tiny("-customvoice"), {.text = kText, .seed = 1}).samples);
  EXPECT_TRUE(second.samples == hear(tiny("-customvoice"), {.text = "Good morning.", .seed = 2}).samples);
}

TEST_F(QwenPipeline, OfACrowdOfClonesEachIsHeardBeforeTheNextIsPrepared) {
  const auto pipeline = open_speech_pipeline(tiny(), kHost, std::nullopt);
  const SpeechRequest request{.text = kText, .ref_audio = recording, .ref_text = "A tone.", .max_tokens = 5, .seed = 1};
  std::array<Heard, 3> heard;
  std::vector<std::unique_ptr<Narration>> crowd;
  crowd.reserve(heard.size());
  for (Heard& one : heard) crowd.push_back(std::make_unique<Narration>(*pipeline, request, one.sink(/*live=*/true)));
  for (int round = 0; round < 2; ++round) {
    for (const auto& narration : crowd) ASSERT_FALSE(narration->take_turn());
  }
  EXPECT_FALSE(heard[0].samples.empty());
  EXPECT_TRUE(heard[2].samples.empty());

  // The last one does not depend on the turns of the one that it waits for.
  crowd[2]->say_piece();
  crowd[0]->say_piece();
  crowd[1]->say_piece();
  EXPECT_TRUE(heard[0].samples == heard[1].samples && heard[0].samples == heard[2].samples);
}

TEST(QwenSeats, FollowTheDeviceAndItsFreeMemory) {
  const qwen3_tts::Description model = qwen3_tts::describe(hollow("-1.7b"));
  const auto seats = [&](Device device, std::int64_t gigabytes, int threads) {
    return qwen3_tts::seats_for(model, device, gigabytes * 1'000'000'000, threads);
  };
  const Device gpu{Device::Kind::cuda, 0};
  EXPECT_EQ(seats(gpu, 39, 2), 128);
  EXPECT_EQ(seats(gpu, 18, 2), 59);
  EXPECT_EQ(seats(gpu, 0, 2), 1);
  EXPECT_EQ(seats(kHost, 64, 2), 8);
  EXPECT_EQ(seats(kHost, 64, 32), 16);
  EXPECT_EQ(seats(kHost, 1, 32), 3);
}

TEST_F(QwenPipeline, ACacheFollowsItsRecordingTranscriptAndModel) {
  const std::filesystem::path cache = folder.path() / "cache";
  const SpeechModel model = model_in(folder.path() / "model");
  const auto install = [&](const std::string& suffix) {
    std::filesystem::remove_all(model.path);
    std::filesystem::copy(tiny(suffix).path, model.path, std::filesystem::copy_options::recursive);
  };
  const auto check = [&](SpeechRequest request, const std::filesystem::path& place) {
    const std::vector<float> uncached = hear(model, request).samples;
    request.conditioning_cache = place;
    for (const char* state : {"stale", "fresh"}) EXPECT_TRUE(hear(model, request).samples == uncached) << state;
  };
  const auto entries = [&] { return std::distance(std::filesystem::directory_iterator(cache), {}); };

  install("");
  SpeechRequest request{.text = kText, .ref_audio = recording, .max_tokens = 5};
  check(request, cache);
  request.ref_text = "A tone.";
  check(request, cache);
  std::vector<float> reversed = to_floats(Fixture("qwen3_tts/parts")["recording"]);
  std::ranges::reverse(reversed);
  write_wav("me.wav", reversed);
  check(request, cache);
  EXPECT_EQ(entries(), 1);
  install("-mlx-4bit");
  check(request, cache);
  EXPECT_EQ(entries(), 2);
  check(request, recording / "not a folder");
}

TEST_F(QwenPipeline, StreamedSamplesAreThoseOfAFileAndTheSeedDecidesThem) {
  const Heard live = hear(tiny(), {.text = paragraphs, .seed = 1}, /*live=*/true);
  EXPECT_EQ(live.chunks.front(), kFrame);
  EXPECT_TRUE(live.samples == hear(tiny(), {.text = paragraphs, .seed = 1}).samples);
  EXPECT_FALSE(live.samples == hear(tiny(), {.text = paragraphs, .seed = 2}).samples);
}

TEST_F(QwenPipeline, EverySamplingOptionHasItsEffect) {
  const auto say = [](SpeechRequest request) {
    request.text = kText;
    request.max_tokens = 24;
    return hear(tiny("-endless"), request).samples;
  };
  std::set<std::vector<float>> results = {say({})};
  for (const SamplingOptions& options : {SamplingOptions{.temperature = 2}, {.top_k = 3}, {.top_p = 0.5}}) {
    results.insert({say({.sampling = options}), say({.subtalker = options})});
  }
  results.insert({say({.repetition_penalty = 0.2}), say({.sampling = {.temperature = 0}}),
                  say({.sampling = {.temperature = 0}, .subtalker = {.temperature = 0.9}})});
  EXPECT_EQ(results.size(), 10);
}

TEST_F(QwenPipeline, ReportsTheQuantisationAndThePresetThatItChose) {
  EXPECT_EQ(hear(tiny(), {.text = kText}).outcome.quantize, Quantization::eight_bits);
  EXPECT_EQ(hear(tiny("-mlx-4bit"), {.text = kText}).outcome.quantize, Quantization::four_bits);
  const Heard four = hear(tiny(), {.text = kText, .quantize = Quantization::four_bits});
  EXPECT_EQ(four.outcome.quantize, Quantization::four_bits);
  EXPECT_FALSE(four.samples == hear(tiny(), {.text = kText}).samples);
  EXPECT_EQ(hear(tiny("-customvoice"), {.text = kText, .language = "ko"}).outcome.voice, "sohee");
}

TEST_F(QwenPipeline, MaxTokensCountsOverTheWholeRequest) {
  const auto say = [&](const std::string& text, int tokens) {
    const Heard heard = hear(tiny("-customvoice"), {.text = text, .max_tokens = tokens});
    return std::pair(heard.samples.size() / kFrame, heard.outcome.truncated);
  };
  EXPECT_EQ(say(kText, kTinyFrames), std::pair(kTinyFrames - 1, true));
  EXPECT_EQ(say(kText, kTinyFrames + 1), std::pair(kTinyFrames, false));
  EXPECT_EQ(say(kText, 1'000'000'000), std::pair(kTinyFrames, false));
  for (const std::size_t tokens : {kTinyFrames + 1, kTinyFrames + 4, kTinyFrames + 7, kTinyFrames + 10}) {
    EXPECT_EQ(say(paragraphs, tokens), std::pair(tokens - 1, true));
  }
  EXPECT_EQ(say(paragraphs, 2 * kTinyFrames + 7), std::pair(2 * kTinyFrames + 6, false));
}

TEST_F(QwenPipeline, MaxTokensOverridesTheCapOfASinglePiece) {
  const Heard heard = hear(tiny("-endless"), {.text = "Hi.", .max_tokens = 101});
  EXPECT_EQ(heard.samples.size(), 100 * kFrame);
  EXPECT_TRUE(heard.outcome.truncated);
}

// Gives the message of a request that runs away, and what was sent before that.
std::pair<std::string, Heard> runaway(const SpeechRequest& request, bool live = false) {
  Heard heard;
  const auto pipeline = open_speech_pipeline(tiny("-endless"), kHost, std::nullopt);
  const std::string message =
      error_from(ErrorCode::generation_failed, [&] { say_all(*pipeline, request, heard.sink(live)); });
  return {message, heard};
}

TEST_F(QwenPipeline, APieceThatNeverStopsIsAnErrorAndNoneOfItIsSent) {
  const auto [message, heard] = runaway({.text = "Hi."});
  EXPECT_THAT(message, AllOf(HasSubstr("\"Hi.\""), HasSubstr("tried 3 times")));
  EXPECT_THAT(heard.samples, ElementsAre());
}

TEST_F(QwenPipeline, AStreamedPieceThatNeverStopsPointsToAFile) {
  const auto [message, heard] = runaway({.text = "Hi."}, /*live=*/true);
  EXPECT_THAT(message, HasSubstr("-o FILE"));
  EXPECT_FALSE(heard.samples.empty());
}

TEST_F(QwenPipeline, AGreedyPieceThatNeverStopsIsSplit) {
  EXPECT_THAT(runaway(exact({.text = "Go on. Stop."})).first, AllOf(HasSubstr("\"Go on.\""), HasSubstr("above 0")));
  EXPECT_THAT(
      qwen3_tts::split_piece({"When the rain had stopped, we went out", Boundary::word}),
      ElementsAre(Passage{"When the rain had", Boundary::word}, Passage{"stopped, we went out", Boundary::word}));
}

TEST_F(QwenPipeline, ARetryHasFreshDrawsAndOnlyItsSoundIsSent) {
  // So hot that the endless model draws its stop by chance, within the cap about one time in four.
  SpeechRequest request{.text = "Hi.", .sampling = {.temperature = 10, .top_k = 0}};
  for (; request.seed < 20; ++request.seed) {
    try {
      const Heard heard = hear(tiny("-endless"), request);
      if (heard.outcome.retries == 0) continue;
      EXPECT_LE(heard.samples.size(), 84 * kFrame);
      EXPECT_FALSE(heard.outcome.truncated);
      return;
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::generation_failed);
    }
  }
  FAIL() << "no retry ever stopped";
}

TEST_F(QwenPipeline, SamplesThatAreNotFiniteAreAnError) {
  const SpeechModel model = model_in(folder.path() / "model");
  std::filesystem::copy(tiny().path, model.path, std::filesystem::copy_options::recursive);
  std::string weights = read_file(model.codec / "model.safetensors");
  std::uint64_t header = 0;
  std::memcpy(&header, weights.data(), sizeof header);
  std::fill(weights.begin() + sizeof header + header, weights.end(), '\xFF');
  folder.write(model.codec / "model.safetensors", weights);
  EXPECT_THAT(error_from(ErrorCode::generation_failed, [&] { hear(model, {.text = kText}); }), HasSubstr("not finite"));
}

TEST_F(QwenPipeline, WarnsOfLongRunsThatItDoesNotSay) {
  const Heard heard = hear(tiny("-customvoice"), {.text = "Hello.\n\n" + std::string(900, '='), .normalize = false});
  EXPECT_EQ(heard.outcome.pieces, 1);
  EXPECT_THAT(heard.warnings, ElementsAre(HasSubstr("not spoken")));
}

TEST_F(QwenPipeline, RefusesWhatItCannotHonourBeforeLoading) {
  const auto expect = [](const char* suffix, const SpeechRequest& request, const std::string& field,
                         const char* words) {
    EXPECT_THAT(refusal_of(hollow(suffix), request), AllOf(StartsWith(field + ": "), HasSubstr(words)));
  };
  expect("-0.6b", {.text = "... ?!"}, "text", "nothing");
  expect("-0.6b", {.text = kText, .speaker = "0"}, "speaker", "Piper");
  expect("-0.6b", {.text = kText, .voice = "ryan"}, "voice", "CustomVoice");
  expect("-0.6b", {.text = kText, .instruct = "Whisper."}, "instruct", "VoiceDesign");
  expect("-0.6b", {.text = kText, .language = "nl"}, "language", "english, french");
  expect("-0.6b-customvoice", {.text = kText, .instruct = "Whisper."}, "instruct", "1.7B");
  expect("-0.6b-customvoice", {.text = kText, .voice = "nobody"}, "voice", "ryan, serena");
  expect("-1.7b-customvoice", {.text = kText, .ref_audio = recording}, "ref_audio", "Base");
  expect("-1.7b-voicedesign", {.text = kText, .ref_audio = recording}, "ref_audio", "Base");
  expect("-1.7b-voicedesign", {.text = kText, .instruct = "\u3000"}, "instruct", "no words");
  expect("-0.6b", {.text = kText, .ref_audio = recording, .ref_text = "..."}, "ref_text", "no words");
  for (const auto& [problem, count] : {std::pair{"shorter", 9000}, {"silent", 24000}, {"longer", 61 * 24000}}) {
    expect("-0.6b", {.text = kText, .ref_audio = write_wav(std::to_string(count), std::vector(count, 0.1F))},
           "ref_audio", problem);
  }
}

}  // namespace
}  // namespace kinevox
