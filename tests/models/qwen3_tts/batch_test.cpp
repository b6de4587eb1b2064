// Streams in a batch against the same streams alone, which generation_test.cpp holds to the reference.
#include "models/qwen3_tts/batch.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <new>
#include <numeric>
#include <stdexcept>

#include "models/qwen3_tts/test_model.h"
#include "support/scratch.h"

namespace kinevox::qwen3_tts {
namespace {

constexpr int kFrameSamples = 1920;

class Batching : public OnEachDevice {
 protected:
  // Each number has its own prompt, text, options, limit and seed.
  Utterance utterance(int number, int frames, int prompt_length = 0) const {
    std::vector<int> ids(prompt_length > 0 ? prompt_length : 3 + 7 * number);
    std::iota(ids.begin(), ids.end(), number);
    const Prompt prompt{talker_.embed_codec(ids), talker_.embed_text({number, number + 1, number + 2})};
    const std::array<Sampling, 3> options = {{{0.9F, 50}, {0}, {1.2F, 20, 0.7F}}};
    return {prompt,
            {.talker = options.at(number % 3),
             .predictor = options.at((number + 2) % 3),
             .repetition_penalty = 1 + 0.2F * number,
             .max_tokens = frames + 1},
            Random(number)};
  }

  std::vector<Frame> alone(Utterance utterance) const {
    FrameBatch batch(talker_, 1, /*pads=*/false);
    while (utterance.unread() > 0) batch.read(utterance);
    while (!utterance.ended()) batch.draw(std::array{&utterance});
    return utterance.frames();
  }

  std::shared_ptr<Stream> listen(Batch& batch, Utterance utterance) const {
    std::shared_ptr<Stream> stream = batch.join(std::move(utterance));
    stream->listen(codec_.start());
    return stream;
  }

  TestModel model_{"qwen3-tts-endless", device_};
  Talker talker_{model_.weights, model_.config};
  CodecDecoder codec_{model_.codec_weights, model_.codec_config};
};
KINEVOX_RUN_ON_EACH_DEVICE(Batching);

TEST_P(Batching, PaddingChangesNoCodes) {
  FrameBatch batch(talker_, 4, /*pads=*/true);
  std::vector<Utterance> all = {utterance(0, 3), utterance(1, 2), utterance(2, 3)};
  std::vector<Utterance*> live;
  for (Utterance& one : all) {
    EXPECT_EQ(batch.read(one), 16);
    live.push_back(&one);
  }
  for (; !live.empty(); std::erase_if(live, [](const Utterance* one) { return one->ended(); })) batch.draw(live);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(all[i].frames(), alone(utterance(i, i == 1 ? 2 : 3))) << i;
}

TEST_P(Batching, AStreamIsTheSameAloneAndInAChangingBatch) {
  constexpr std::array kFrames = {12, 5, 9, 3, 7, 4};
  Batch batch(talker_, codec_, 4);
  batch.record();
  std::shared_ptr<Stream> leaving = listen(batch, utterance(7, 100));
  std::vector<std::shared_ptr<Stream>> streams;
  for (int i = 0; i < std::ssize(kFrames); ++i) {
    streams.push_back(listen(batch, utterance(i, kFrames[i])));
    batch.step();
    if (i == 4) leaving.reset();
  }
  while (batch.step()) {
  }

  for (int i = 0; i < std::ssize(kFrames); ++i) {
    SCOPED_TRACE(i);
    Batch own(talker_, codec_, 1);
    const std::shared_ptr<Stream> expected = listen(own, utterance(i, kFrames[i]));
    while (own.step()) {
    }
    EXPECT_TRUE(streams[i]->finished());
    EXPECT_EQ(streams[i]->utterance().frames(), expected->utterance().frames());
    const std::vector<float> samples = streams[i]->take_samples();
    EXPECT_EQ(samples.size(), kFrames[i] * kFrameSamples);
    EXPECT_TRUE(samples == expected->take_samples());
  }
}

TEST_P(Batching, ACacheThatMovesKeepsItsPast) {
  // The first outgrows its cache after three frames. The second starts in one that has room for all.
  std::vector<int> ids(254);
  std::iota(ids.begin(), ids.end(), 1);
  Prompt prompt{talker_.embed_codec(ids), talker_.embed_text({1, 2, 3})};
  prompt.known = read_prefill(talker_, slice(prompt.prefill, 0, 0, 250));
  const GenerationConfig config{.talker = {0}, .predictor = {0.9F, 50}, .repetition_penalty = 1.2F, .max_tokens = 7};
  EXPECT_EQ(alone(utterance(1, 6, 254)), alone({prompt, config, Random(1)}));
}

TEST_P(Batching, AStreamThatFailsEndsAlone) {
  Batch batch(talker_, codec_, 2);
  const Tensor spoiled = talker_.embed_codec(std::vector{1, 2, 3}) * NAN;
  const std::shared_ptr<Stream> failing = listen(batch, {{spoiled, spoiled}, {}, Random(0)});
  const std::shared_ptr<Stream> sound = listen(batch, utterance(0, 3));
  while (batch.step()) {
  }
  error_from(ErrorCode::generation_failed, [&] { failing->utterance().check(); });
  EXPECT_EQ(sound->utterance().frames(), alone(utterance(0, 3)));
}

TEST_P(Batching, ANewcomerIsHeardAfterOneStepWhateverIsWaiting) {
  Batch batch(talker_, codec_, 4);
  const std::shared_ptr<Stream> held = batch.join(utterance(0, 20));
  while (batch.step()) {
  }
  EXPECT_EQ(held->played(), 0);
  held->listen(codec_.start());
  const std::shared_ptr<Stream> unheard = batch.join(utterance(1, 2, 600));
  const std::shared_ptr<Stream> newcomer = listen(batch, utterance(2, 3));
  batch.step();
  EXPECT_EQ(newcomer->take_samples().size(), kFrameSamples);
  EXPECT_EQ(unheard->utterance().unread(), 599);

  // Nor does the sound of a piece that is all there hold up its later frames.
  while (!newcomer->utterance().ended()) batch.step();
  EXPECT_LT(held->played(), 10);
}

TEST_P(Batching, StreamsWaitForASeatAndListenersGoFirst) {
  Batch batch(talker_, codec_, 1);
  std::shared_ptr<Stream> seated = batch.join(utterance(0, 100));
  batch.step();
  const std::shared_ptr<Stream> earlier = batch.join(utterance(1, 2));
  const std::shared_ptr<Stream> listener = listen(batch, utterance(2, 2));
  batch.step();
  EXPECT_EQ(batch.drawing(), 3);
  EXPECT_EQ(listener->played(), 0);
  seated.reset();
  batch.step();
  EXPECT_EQ(listener->played(), 1);
  EXPECT_TRUE(earlier->utterance().frames().empty());
}

TEST_P(Batching, ListenersDoNotKeepAnotherFromItsSeatForEver) {
  Batch batch(talker_, codec_, 1);
  const std::shared_ptr<Stream> unheard = batch.join(utterance(0, 1));
  const std::shared_ptr<Stream> first = listen(batch, utterance(1, 1));
  const std::shared_ptr<Stream> second = listen(batch, utterance(2, 1));
  while (!unheard->utterance().ended()) ASSERT_TRUE(batch.step());
  EXPECT_TRUE(first->finished());
  EXPECT_TRUE(second->utterance().frames().empty());
}

TEST_P(Batching, WantOfMemoryEndsAStreamAndIsNotThrownAtTheBatch) {
  Utterance starved = utterance(0, 100);
  EXPECT_THROW(starved.finds_memory([] { throw std::logic_error("not about memory"); }), std::logic_error);
  EXPECT_FALSE(starved.ended());
  EXPECT_FALSE(starved.finds_memory([] { throw std::bad_alloc(); }));
  EXPECT_TRUE(starved.ended());
  error_from(ErrorCode::out_of_memory, [&] { starved.check(); });
}

TEST_P(Batching, AFullBatchDrawsForAllAtOnce) {
  Batch batch(talker_, codec_, kMostStreams);
  std::vector<std::shared_ptr<Stream>> streams(kMostStreams);
  for (int i = 0; i < kMostStreams; ++i) streams[i] = batch.join(utterance(i % 5, 1, /*prompt_length=*/1));
  batch.step();
  for (int i = 0; i < 5; ++i) {
    const std::vector<Frame> expected = alone(utterance(i, 1, /*prompt_length=*/1));
    for (int j = i; j < kMostStreams; j += 5) EXPECT_EQ(streams[j]->utterance().frames(), expected) << j;
  }
}

}  // namespace
}  // namespace kinevox::qwen3_tts
