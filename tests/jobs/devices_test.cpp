// The services on a machine with several GPUs, with real processes and locks, and a stand-in for the worker.
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <latch>
#include <thread>

#include "jobs/lease_file.h"
#include "jobs/speech_service.h"
#include "jobs/video_service.h"
#include "support/constants.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

class Gpus : public testing::Test {
 protected:
  void SetUp() override { ::setenv("HOME", home_.path().c_str(), /*overwrite=*/1); }
  void TearDown() override { ::setenv("HOME", real_home_.c_str(), /*overwrite=*/1); }

  Runtime start(const std::vector<std::int64_t>& bytes, std::optional<fs::path> lease_file = {}) const {
    const std::string script = fmt::format("#!/bin/sh\nexec '{}' \"$1\" torch 2.11.0 {}\n",
                                           (executable_folder() / "metal-stand-in").string(), fmt::join(bytes, " "));
    fs::permissions(home_.write(worker_program("", kTorch), script), fs::perms::owner_all);
    const ModelPolicy policy{
        .served = {{"qwen", kTiny / "qwen3-tts-customvoice"}, {"ltx", kTiny / "ltx-2.3"}, {"other", kTiny / "ltx-2.3"}},
        .trusted = false};
    return {Models(Hub({.cache = home_.path(), .offline = "HF_HUB_OFFLINE"}), policy),
            {.worker_folder = home_.path(), .hardware = {false, 256 * kGiB}, .lease_file = std::move(lease_file)}};
  }

  fs::path lock(int gpu) const { return home_.path() / fmt::format(".local/state/kinevox/GPU-{}.lock", gpu); }

 private:
  std::string real_home_ = environment_variable("HOME").value_or("");
  ScratchFolder home_;
};

// `during` is called once, while the clip has its device.
Route clip(
    Runtime& runtime, const char* model, const std::function<void()>& during = [] {}) {
  Route route;
  const auto progress = [&](const VideoProgress& now) {
    if (now.phase == VideoPhase::first_stage) during();
  };
  VideoService(runtime).make({.prompt = "a fox", .model = model}, -1, "", {.video = {.progress = progress}},
                             {.events = {.routed = [&](const Route& chosen) { route = chosen; }}, .queued = true});
  return route;
}

TEST_F(Gpus, ClipsThatStartTogetherGetAGpuALeaseAndAWorkerEach) {
  Runtime runtime = start({80 * kGiB, 80 * kGiB, 80 * kGiB});
  std::latch running(3);
  std::latch seen(1);
  std::vector<int> used(3);
  {
    std::vector<std::jthread> clips;
    clips.reserve(used.size());
    const auto hold = [&] {
      running.count_down();
      seen.wait();
    };
    for (int& gpu : used) clips.emplace_back([&] { gpu = clip(runtime, "ltx", hold).device.index; });
    running.wait();
    for (const int gpu : {0, 1, 2}) EXPECT_FALSE(LeaseLock::try_take(lock(gpu)));
    EXPECT_EQ(std::ranges::count(runtime.workers().status(), "ltx", &WorkerStatus::model), 3);
    seen.count_down();
  }
  EXPECT_THAT(used, UnorderedElementsAre(0, 1, 2));
  EXPECT_EQ(runtime.device_count(std::nullopt), 3);
  EXPECT_EQ(runtime.device_count(Device{Device::Kind::cuda, 1}), 1);
}

TEST_F(Gpus, AClipGoesWhereItsModelIsWarmAndSparesAnotherModel) {
  Runtime runtime = start({80 * kGiB, 80 * kGiB});
  EXPECT_EQ(clip(runtime, "ltx").device.index, 0);
  EXPECT_EQ(clip(runtime, "other").device.index, 1);
  const Route again = clip(runtime, "other");
  EXPECT_EQ(again.device.index, 1);
  EXPECT_THAT(again.reason, HasSubstr("which has the model loaded"));
  EXPECT_EQ(clip(runtime, "ltx").device.index, 0);
}

TEST_F(Gpus, AGpuThatAnotherProgramHoldsIsPassedOver) {
  Runtime runtime = start({80 * kGiB, 80 * kGiB});
  EXPECT_EQ(clip(runtime, "ltx").device.index, 0);
  const std::optional<LeaseLock> other_program = LeaseLock::try_take(lock(0));
  EXPECT_EQ(clip(runtime, "ltx").device.index, 1);
}

TEST_F(Gpus, AClipThatIsTooMuchForTheFreeGpuGoesToTheLargest) {
  Runtime runtime = start({2 * kGiB, 80 * kGiB});
  Route next;
  const auto outline = [&] {
    std::jthread([&] { next = VideoService(runtime).outline({.prompt = "a fox", .model = "ltx"}).route; });
  };
  EXPECT_EQ(clip(runtime, "ltx", outline).device.index, 1);
  EXPECT_EQ(next.device.index, 1);
  EXPECT_THAT(next.reason, HasSubstr("the most memory"));
}

TEST_F(Gpus, AStreamJoinsABusyWarmWorkerAndAJobTakesAFreeGpu) {
  Runtime runtime = start({80 * kGiB, 80 * kGiB});
  const SpeechRequest request{.text = "Hello.", .model = "qwen"};
  const ListedModel model = runtime.models().describe_speech("qwen");
  EXPECT_EQ(SpeechService(runtime).speak(request, {}, {}, {}).device.index, 0);
  Booking busy;
  EXPECT_EQ(runtime.route(request, model, "", &busy).device.index, 0);
  EXPECT_EQ(SpeechService(runtime).speak(request, {}, {}, {}).device.index, 0);
  EXPECT_EQ(SpeechService(runtime).speak(request, {}, {}, {.queued = true}).device.index, 1);
}

TEST_F(Gpus, OneLeaseFileMeansOneJobAtATime) {
  Runtime runtime = start({80 * kGiB, 80 * kGiB}, lock(9));
  clip(runtime, "ltx");
  EXPECT_EQ(runtime.device_count(std::nullopt), 1);
}

}  // namespace
}  // namespace kinevox
