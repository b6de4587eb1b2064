#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <memory>

#include "base/platform.h"
#include "support/system.h"
#include "worker/harness.h"

namespace kinevox {
namespace {

using testing::HasSubstr;
using WorkerVideo = SharedWorker;

VideoOrder clip(int frames) {
  const std::filesystem::path folder = test_model("ltx-2.3");
  const std::filesystem::path checkpoint = folder / "ltx-2.3-22b-distilled-1.1.safetensors";
  return {{.prompt = "A fox.", .size = Size{128, 64}, .frames = frames, .device = kHost},
          {.transformer = checkpoint,
           .video_vae = checkpoint,
           .audio_vae = checkpoint,
           .upscaler = folder / "ltx-2.3-spatial-upscaler-x2-1.1.safetensors",
           .text_encoder = folder / "gemma-3-12b-it-qat-q4_0-unquantized"}};
}

// The cache of prompts' embeddings is not the user's.
class OwnHome : public testing::Environment {
  void SetUp() override { ::setenv("KINEVOX_HOME", home_.emplace().path().c_str(), /*replace=*/1); }
  void TearDown() override { home_.reset(); }

  std::optional<ScratchFolder> home_;
};
const auto* const kHome = testing::AddGlobalTestEnvironment(new OwnHome);

TEST_F(WorkerVideo, IsCancelledBetweenStepsAndTheNextClipIsAsEver) {
  worker.make_video(clip(9), create("first").get(), {});
  std::stop_source stop;
  const auto progress = [&](const VideoProgress& now) { now.phase == VideoPhase::first_stage&& stop.request_stop(); };
  error_from(ErrorCode::cancelled,
             [&] { worker.make_video(clip(481), create("long").get(), {.progress = progress}, {stop.get_token()}); });
  EXPECT_EQ(read_file(folder.path() / "long"), "");
  worker.make_video(clip(9), create("second").get(), {});
  EXPECT_TRUE(read_file(folder.path() / "first") == read_file(folder.path() / "second"));
}

TEST_F(WorkerVideo, AWarmTransformerIsLoadedOnceAndMakesTheSameClip) {
  const auto loads = [&](const char* name, bool keep_warm) {
    VideoOrder order = clip(9);
    order.keep_warm = keep_warm;
    bool loaded = false;
    const auto progress = [&](const VideoProgress& now) { loaded |= now.phase == VideoPhase::loading; };
    worker.make_video(order, create(name).get(), {.progress = progress});
    return loaded;
  };
  EXPECT_TRUE(loads("first", /*keep_warm=*/true));
  EXPECT_FALSE(loads("warm", /*keep_warm=*/true));
  EXPECT_TRUE(loads("cold", /*keep_warm=*/false));
  EXPECT_TRUE(read_file(folder.path() / "warm") == read_file(folder.path() / "cold"));
}

TEST_F(WorkerVideo, AKeptTextEncoderAndAChangeOfQuantisationMakeTheClipsOfAColdStart) {
  const auto make = [&](const char* prompt, VideoQuantization quantize, bool keep_warm) {
    std::filesystem::remove_all(std::filesystem::path(std::getenv("KINEVOX_HOME")) / "embeddings");
    VideoOrder order = clip(9);
    order.request.prompt = prompt;
    order.request.quantize = quantize;
    order.keep_warm = keep_warm;
    const VideoResult result = worker.make_video(order, create("clip").get(), {});
    EXPECT_TRUE(result.prompt_encoded);
    EXPECT_EQ(result.planned.plan.kept_text_bytes > 0, keep_warm);
    std::string bytes = read_file(folder.path() / "clip");
    std::filesystem::remove(folder.path() / "clip");
    return bytes;
  };
  using enum VideoQuantization;
  const std::string plain = make("An owl.", none, /*keep_warm=*/false);
  const std::string rounded = make("An owl.", fp8, /*keep_warm=*/false);
  make("A fox.", none, /*keep_warm=*/true);
  EXPECT_TRUE(make("An owl.", none, /*keep_warm=*/true) == plain);
  EXPECT_TRUE(make("An owl.", fp8, /*keep_warm=*/true) == rounded);
}

TEST(WorkerLife, OutlivesTheThreadThatStartedIt) {
  const std::unique_ptr<Worker> worker = std::async(std::launch::async, [] {
                                           auto started = std::make_unique<Worker>(KINEVOX_WORKER, kPatient);
                                           started->check({});
                                           return started;
                                         }).get();
  EXPECT_EQ(worker->survey().engine, "torch");
}

TEST(WorkerLife, OneThatIsStoppedIsKilledToCancel) {
  Worker worker(KINEVOX_WORKER, {.silence = 120});
  const Pipe pipe;
  Background speech(worker, endless_speech(), pipe.in.get());
  ::kill(worker.pid(), SIGSTOP);
  siginfo_t stopped{};
  ASSERT_EQ(::waitid(P_PID, worker.pid(), &stopped, WSTOPPED | WNOWAIT), 0);
  speech.cancel();
  EXPECT_NE(::kill(worker.pid(), 0), 0);
}

// What is left of a parent that was killed.
TEST(WorkerLife, EndsInTheMiddleOfAnOrderWhenItsChannelCloses) {
  auto [control, far_control] = Channel::open();
  const int shared = far_control.descriptor();
  ChildProcess worker(KINEVOX_WORKER, {std::to_string(shared)}, shared);
  const auto [line, far_line] = Channel::open();
  const Descriptor nowhere = open_file("/dev/null", O_WRONLY);
  control.send("", far_line.descriptor());
  line.send(encode(Order(endless_speech())), nowhere.get());
  while (!std::holds_alternative<SpeechProgress>(decode_reply(line.receive().value().bytes))) continue;

  control = Channel(Descriptor());
  EXPECT_TRUE(eventually([&] { return !platform::describe_process(worker.pid()); }));
  EXPECT_EQ(worker.stop().signal, 0);
}

TEST(WorkerLife, WorkThatDoesNotAdvanceIsAHang) {
  const ScratchFolder folder;
  ASSERT_EQ(::mkfifo((folder.path() / "never").c_str(), 0600), 0);
  Worker worker(KINEVOX_WORKER, {.silence = 120, .stall = 0.3});
  try {
    worker.speak({{.text = "Hi.", .ref_audio = folder.path() / "never"}, qwen()}, -1, {});
    FAIL() << "it answered";
  } catch (const WorkerLost& lost) {
    EXPECT_THAT(lost.what(), HasSubstr("no progress"));
  }
}

TEST(WorkerLife, EndsAfterItsEngineHasFailed) {
  if (!kCanStarveOfMemory) GTEST_SKIP() << "This system cannot limit another process's memory.";
  Worker worker(KINEVOX_WORKER, kPatient);
  const Descriptor nowhere = open_file("/dev/null", O_WRONLY);
  VideoOrder large = clip(241);
  large.request.size = Size{1024, 1024};
  const auto starve = [&](const VideoProgress& now) {
    if (now.phase == VideoPhase::first_stage) starve_of_memory(worker.pid());
  };
  error_from(ErrorCode::out_of_memory, [&] { worker.make_video(large, nowhere.get(), {.progress = starve}); });
  EXPECT_FALSE(worker.alive());
}

}  // namespace
}  // namespace kinevox
