#include <sys/ioctl.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "support/system.h"
#include "worker/harness.h"

namespace kinevox {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using WorkerSpeech = SharedWorker;

std::string paragraphs(int count) { return repeated(repeated("The rain had stopped. ", 14) + "\n\n", count); }

TEST_F(WorkerSpeech, StartsBeforeAnyOutputAndEndsWithItsMemory) {
  const Descriptor file = create("out");
  std::vector<std::string> heard;
  const auto started = [&](const SpeechStart& start) {
    EXPECT_EQ(start, (SpeechStart{kHost, 16000, "ryan"}));
    heard.emplace_back("started");
  };
  const auto progress = [&](const SpeechProgress& now) {
    if (now.fraction == 1 && heard.back() != "done") heard.emplace_back("done");
  };
  WorkerMemory memory;
  const SpeechResult result =
      worker.speak({{.text = "Hi.", .sample_rate = 16000, .speed = 2}, qwen("-customvoice")}, file.get(),
                   {.started = started, .progress = progress}, {.memory = [&](const auto& now) { memory = now; }});
  EXPECT_THAT(heard, ElementsAre("started", "done"));
  EXPECT_NEAR(result.duration, 19 * 0.08 / 2, 0.03);
  EXPECT_GT(memory.resident_bytes, 0);
  EXPECT_GE(memory.peak_bytes, memory.active_bytes);
}

TEST_F(WorkerSpeech, AModelStaysLoaded) {
  SpeechModel model = piper();
  folder.write("voice.onnx.json", read_file(model.path.string() + ".json"));
  model.path = folder.write("voice.onnx", read_file(model.path));
  worker.load({model});
  std::filesystem::remove(model.path);
  const std::string from_memory = say({{.text = "Hello."}, model});
  EXPECT_TRUE(from_memory == say({{.text = "Hello."}, piper()}));
}

TEST_F(WorkerSpeech, OrdersAtOnceGiveWhatTheyGiveAlone) {
  for (const SpeechModel& model : {piper(), qwen()}) {
    const std::string text = model == piper() ? repeated("The rain had stopped. ", 4) : paragraphs(3);
    const auto order = [&](std::uint64_t seed) { return SpeakOrder{{.text = text, .seed = seed}, model}; };
    std::vector<std::future<std::string>> together;
    for (const int seed : {0, 1, 2}) {
      together.push_back(
          std::async(std::launch::async, [&, seed] { return say(order(seed), {}, std::to_string(seed)); }));
    }
    for (const auto& call : together) call.wait();
    for (const int seed : {0, 1, 2}) EXPECT_TRUE(together[seed].get() == say(order(seed))) << model.name << seed;
  }
}

TEST_F(WorkerSpeech, AShortOrderDoesNotWaitForTheEndOfALongOne) {
  Background book(worker, {{.text = paragraphs(2000)}, qwen()}, nowhere.get());
  EXPECT_THAT(say({{.text = paragraphs(3)}, qwen()}), StartsWith("RIFF"));
  EXPECT_TRUE(book.is_running());
  book.cancel();
}

TEST_F(WorkerSpeech, AnOrderJoinsInTheMiddleOfAnothersPiece) {
  const SpeakOrder order{{.text = "Hi.", .max_tokens = 6}, qwen("-endless")};
  const std::string alone = say(order);
  Background running(worker, endless_speech(), nowhere.get());
  EXPECT_TRUE(say(order) == alone);
  EXPECT_THAT(error_from(ErrorCode::generation_failed,
                         [&] {
                           worker.speak({{.text = "Hi."}, order.model}, nowhere.get(), {});
                         }),
              HasSubstr("did not stop"));
  EXPECT_TRUE(running.is_running());
  running.cancel();
}

TEST_F(WorkerSpeech, AReaderThatStallsOrLeavesHarmsOnlyItsOwnOrder) {
  const SpeakOrder book{{.text = paragraphs(100)}, qwen()};
  const Pipe stalled;
  Pipe leaving;
  Background first(worker, book, stalled.in.get());
  Background second(worker, book, leaving.in.get());
  for (const Pipe* pipe : {&stalled, &std::as_const(leaving)}) {
    int held = 0;
    ASSERT_TRUE(eventually([&] { return ::ioctl(pipe->out.get(), FIONREAD, &held) == 0 && held > 40'000; }));
  }
  EXPECT_THAT(say({{.text = paragraphs(3)}, qwen()}), StartsWith("RIFF"));
  leaving.out = Descriptor();
  EXPECT_THAT(error_from(ErrorCode::io, [&] { second.result(); }), HasSubstr("closed it"));
  first.cancel();
}

TEST_F(WorkerSpeech, IsCancelledInMidPieceAndWhileWaitingForATurn) {
  worker.load({qwen("-endless")});
  const Pipe pipe;
  Background running(worker, endless_speech(), pipe.in.get());
  pipe.read();
  Background(worker, endless_speech(), nowhere.get()).cancel();
  running.cancel();
  EXPECT_THAT(say({{.text = "Hi.", .max_tokens = 3}, qwen("-endless")}), StartsWith("RIFF"));
}

TEST_F(WorkerSpeech, AnEventThatThrowsCancelsItsOrder) {
  const auto fail = [](const SpeechProgress&) { throw std::range_error("enough"); };
  EXPECT_THROW(worker.speak(endless_speech(), nowhere.get(), {.progress = fail}), std::range_error);
  EXPECT_THAT(say({{.text = "Hi.", .max_tokens = 3}, qwen("-endless")}), StartsWith("RIFF"));
}

TEST_F(WorkerSpeech, LiveTextIsSpokenBeforeItEndsAndHoldsUpNobody) {
  TextFeed feed;
  const Pipe pipe;
  Background live(worker, {{.text = "When the rain had "}, piper()}, pipe.in.get(), &feed);
  feed.add("stopped at last, we all went ");
  EXPECT_THAT(pipe.read(), StartsWith("RIFF"));
  EXPECT_THAT(say({{.text = "Hello."}, piper()}), StartsWith("RIFF"));
  feed.add("out");
  feed.end();
  int held = 0;
  EXPECT_TRUE(eventually([&] {
    while (::ioctl(pipe.out.get(), FIONREAD, &held) == 0 && held > 0) pipe.read();
    return !live.is_running();
  }));
  EXPECT_EQ(live.result().pieces, 2);
}

TEST_F(WorkerSpeech, LiveTextMayBeCancelledOrComeToNothing) {
  TextFeed waiting;
  Background(worker, {{}, piper()}, nowhere.get(), &waiting).cancel();
  TextFeed empty;
  empty.end();
  error_from(ErrorCode::invalid_request, [&] { worker.speak({{}, piper()}, nowhere.get(), {}, {}, &empty); });
}

TEST_F(WorkerSpeech, ChecksAndPreviewsAreAnsweredWhileAnOrderComputes) {
  const Pipe pipe;
  Background running(worker, endless_speech(), pipe.in.get());
  pipe.read();

  const SpeechModel hollow = {SpeechModel::Family::qwen3_tts, "hollow", test_model("hollow/qwen3-tts-0.6b-customvoice"),
                              test_model("hollow/qwen3-tts-0.6b-customvoice/speech_tokenizer")};
  const auto refusal = [&](const SpeechRequest& request, const SpeechModel& model) {
    return error_from(ErrorCode::invalid_request, [&] { worker.check({.request = request, .model = model}); });
  };
  worker.check({.request = {.text = "Hi.", .device = Device{Device::Kind::cuda, 9}}, .model = hollow});
  worker.check({.request = {.voice = "ryan"}, .model = hollow});
  EXPECT_THAT(refusal({.text = "Hi.", .voice = "nobody"}, hollow), HasSubstr("ryan, serena"));
  EXPECT_THAT(refusal({.text = "Hi.", .steps = 5}, hollow), HasSubstr("steps"));
  EXPECT_THAT(refusal({.text = "Hi.", .language = "de"}, piper()), HasSubstr("speaks english"));

  const SpeechRequest marked{.text = "**Two** words. And 12 more.", .language = "en"};
  EXPECT_THAT(worker.preview({marked, {SpeechModel::Family::piper}}).pieces,
              ElementsAre("Two words.", "And twelve more."));
  EXPECT_THAT(worker.preview({marked, {SpeechModel::Family::qwen3_tts}}).pieces,
              ElementsAre("Two words. And 12 more."));
  EXPECT_EQ(worker.preview({marked, {SpeechModel::Family::vibevoice}}).text, "Two words. And twelve more.");
  EXPECT_EQ(worker.preview({{.text = marked.text, .normalize = false}, {SpeechModel::Family::vibevoice}}).text,
            marked.text);

  const VideoRequest clip{.prompt = "A fox.", .device = Device{Device::Kind::cuda, 9}};
  EXPECT_EQ(worker.plan({clip, {}, /*capacity=*/std::int64_t{80} << 30}).plan.resident_blocks, 48);
  error_from(ErrorCode::invalid_request, [&] { worker.plan({clip, {}, /*capacity=*/1 << 20}); });

  EXPECT_EQ(worker.survey({.engine_only = true}).engine, "torch");
  EXPECT_EQ(worker.survey().formats.size(), kAudioFormats.size());
  running.cancel();
}

TEST_F(WorkerSpeech, FiveHundredCancelledOrdersLeakNothing) {
  const auto holdings = [&] {
    return std::array{count_descriptors(worker.pid()), count_threads(worker.pid()), count_descriptors(::getpid()),
                      count_threads(::getpid())};
  };
  // The bytes in use after so many orders, which are stopped at different points.
  const auto cancel_orders = [&](int orders) {
    for (int i = 0; i < orders; ++i) {
      SpeakOrder order = endless_speech();
      order.request.format = kAudioFormats.at(i % kAudioFormats.size());
      order.request.speed = i % 5 == 0 ? 1.5 : 1;
      std::stop_source stop;
      const auto progress = [&, left = i % 4](const SpeechProgress&) mutable { left-- == 0 && stop.request_stop(); };
      const OrderControl control{.stop = stop.get_token(), .may_kill = i % 3 == 0};
      error_from(ErrorCode::cancelled, [&] { worker.speak(order, nowhere.get(), {.progress = progress}, control); });
    }
    say({{.text = "Hi.", .max_tokens = 3}, qwen("-endless")});
    std::int64_t bytes = 0;
    worker.check({}, {.memory = [&](const WorkerMemory& now) { bytes = now.active_bytes; }});
    return bytes;
  };
  const std::int64_t bytes = cancel_orders(35);
  const auto before = holdings();
  EXPECT_LT(cancel_orders(500) - bytes, 1 << 20);
  EXPECT_TRUE(eventually([&] { return std::ranges::equal(holdings(), before, std::less_equal()); }));
}

}  // namespace
}  // namespace kinevox
