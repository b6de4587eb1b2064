// The services on a Mac's facts, with real processes and locks, and stand-ins for the two workers.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "jobs/capabilities.h"
#include "jobs/image_service.h"
#include "jobs/lease_file.h"
#include "jobs/pinned_mlx.h"
#include "jobs/speech_service.h"
#include "jobs/talk_service.h"
#include "jobs/video_service.h"
#include "support/constants.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

class Mac : public testing::Test {
 protected:
  void SetUp() override { ::setenv("HOME", home_.path().c_str(), /*overwrite=*/1); }
  void TearDown() override { ::setenv("HOME", real_home_.c_str(), /*overwrite=*/1); }

  Runtime start(std::int64_t gibibytes, bool apple_silicon = true) const {
    for (const auto& [engine, version] : {std::pair{kTorch, std::string("2.11.0")}, {kMlx, pinned_mlx()}}) {
      const std::string script = fmt::format(
          "#!/bin/sh\necho {0} >>'{1}'\nexec '{2}' \"$1\" {0} {3} {4}\n", engine, (home_.path() / "started").string(),
          (executable_folder() / "metal-stand-in").string(), version, gibibytes << 30);
      fs::permissions(home_.write(worker_program("", engine), script), fs::perms::owner_all);
    }
    const ModelPolicy policy{.served = {{"qwen", kTiny / "qwen3-tts-customvoice"},
                                        {"vibe", kTiny / "vibevoice"},
                                        {"ltx", kTiny / "ltx-2.3"},
                                        {"pro", kTiny / "ltx-2.3-dev"},
                                        {"z", kTiny / "z-image-turbo"}},
                             .trusted = false};
    return {Models(Hub({.cache = home_.path(), .offline = "HF_HUB_OFFLINE"}), policy),
            {.worker_folder = home_.path(), .hardware = {apple_silicon, gibibytes << 30}}};
  }

  std::string started() const { return read_file(home_.path() / "started"); }
  fs::path lock() const { return home_.path() / "Library/Application Support/LTX Shared/local-metal.lock"; }

 private:
  std::string real_home_ = environment_variable("HOME").value_or("");
  ScratchFolder home_;
};

SpeechResult say(Runtime& runtime, const char* model) {
  return SpeechService(runtime).speak({.text = "Hello.", .model = model}, {}, {}, {});
}

TEST_F(Mac, EachSpeechModelStartsOnlyItsEngineAndBothTakeOneLock) {
  Runtime runtime = start(16);
  const SpeechResult qwen = say(runtime, "qwen");
  EXPECT_EQ(std::pair(qwen.engine, qwen.device), std::pair(std::string("mlx"), kMetal));
  EXPECT_EQ(started(), "mlx\n");

  const SpeechResult vibe = say(runtime, "vibe");
  EXPECT_EQ(std::pair(vibe.engine, vibe.device), std::pair(std::string("torch"), kMetal));
  EXPECT_THAT(runtime.leases().status(), ElementsAre(Field(&LeaseStatus::file, lock())));
  EXPECT_THAT(read_file(lock()), HasSubstr("VibeVoice"));
}

TEST_F(Mac, SpeechThatIsKeptOffTheGpuMovesToTorch) {
  Runtime runtime = start(16);
  const std::optional<LeaseLock> other_program = LeaseLock::try_take(lock());
  const SpeechResult result = say(runtime, "qwen");
  EXPECT_EQ(std::pair(result.engine, result.device), std::pair(std::string("torch"), kHost));
}

TEST_F(Mac, EachClipHasAProcessGroupOfItsOwnThatEndsWithIt) {
  Runtime runtime = start(128);
  int last = 0;
  for (const auto& [asked, engine] : {std::pair{"auto", "mlx"}, {"auto", "mlx"}, {"torch", "torch"}}) {
    WorkerStatus worker;
    const auto progress = [&](const VideoProgress&) {
      worker = runtime.workers().status().at(0);
      EXPECT_EQ(::getpgid(worker.pid), worker.pid);
      EXPECT_FALSE(LeaseLock::try_take(lock()));
    };
    VideoService(runtime).make({.prompt = "a fox", .engine = asked}, -1, "", {.video = {.progress = progress}}, {});
    EXPECT_EQ(worker.engine, engine);
    EXPECT_NE(std::exchange(last, worker.pid), worker.pid);
    EXPECT_NE(::kill(worker.pid, 0), 0);
    EXPECT_TRUE(LeaseLock::try_take(lock()));
  }
}

TEST_F(Mac, LowMemoryStreamsTheTransformer) {
  const auto plan = [&](std::int64_t gibibytes) {
    Runtime runtime = start(gibibytes);
    return VideoService(runtime).outline({.prompt = "a fox"}).planned.plan;
  };
  EXPECT_EQ(plan(128).resident_blocks, 48);
  const VideoPlan low = plan(16);
  EXPECT_LT(low.resident_blocks, 20);
  EXPECT_LE(low.peak_bytes, std::int64_t{16} << 30);
}

TEST_F(Mac, TooLittleMemoryIsRefusedUntilItIsAllowed) {
  Runtime runtime = start(12);
  const VideoService video(runtime);
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { video.outline({.prompt = "a fox"}); }),
              HasSubstr("has 12 GB"));
  EXPECT_EQ(video.outline({.prompt = "a fox", .allow_low_memory = true}).route.device, kMetal);
}

TEST_F(Mac, EachCapabilityShowsItsEngine) {
  Runtime runtime = start(16);
  std::map<std::string, std::string> engines;
  for (const CapabilityRoute& found : route_capabilities(runtime, {})) {
    engines[found.capability] = found.route ? found.route->engine : found.obstacle;
  }
  EXPECT_EQ(engines["image_to_video"], "mlx");
  for (const char* name : {"prepared_embeddings", "guided_video", "audio_to_video", "talk", "retake", "extend",
                           "bridge", "ic_lora", "ic_lora_depth", "image", "image_to_image"}) {
    EXPECT_EQ(engines[name], "torch") << name;
  }
}

TEST_F(Mac, TheLeaseNamesEachWorkload) {
  Runtime runtime = start(128);
  const fs::path file = "README.md";  // No stand-in reads it.
  const auto workload = [&] { return nlohmann::json::parse(read_file(lock())).at("workload"); };
  const std::map<std::string, VideoRequest> clips = {
      {"fast_t2v", {}},
      {"guided_i2v", {.model = "pro", .images = {{file}}}},
      {"audio_to_video", {.images = {{file}}, .audio = file}},
      {"ic_lora:canny", {.control = Control{file, Control::Type::canny}}},
      {"retake", {.retake = Retake{file, 0, 1}}},
      {"extend", {.extension = Extension{file}}},
      {"bridge", {.bridge = Bridge{file, file}}}};
  for (auto [name, request] : clips) {
    request.prompt = "a fox";
    VideoService(runtime).make(request, -1, "", {}, {});
    EXPECT_EQ(workload(), name);
  }
  ImageService(runtime).make({.prompt = "a fox"}, -1, "", {}, {});
  EXPECT_EQ(workload(), "image_generation");
  ImageService(runtime).make({.prompt = "a fox", .image = file}, -1, "", {}, {});
  EXPECT_EQ(workload(), "image_edit");
}

TEST_F(Mac, AnInputThatIsNoFileIsRefusedBeforeAnyWorkerStarts) {
  Runtime runtime = start(16);
  for (const char* path : {"absent.mp4", "src"}) {
    const VideoRequest request{.prompt = "a fox", .bridge = Bridge{"README.md", path}};
    EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { VideoService(runtime).outline(request); }),
                HasSubstr(path));
  }
  EXPECT_THAT(runtime.workers().status(), testing::IsEmpty());
}

TalkRequest talk() { return {SpeechRequest{.text = "Hello.", .model = "qwen"}, {.images = {{"README.md"}}}}; }

TEST_F(Mac, ATalkRoutesEachHalfAndHasOneProgress) {
  Runtime runtime = start(128);
  std::vector<std::string> engines;
  std::vector<double> fractions;
  const auto progress = [&](const auto& now) { fractions.push_back(now.fraction); };
  const TalkEvents events{.speaking = progress, .clip = {.video = {.progress = progress}}};
  const auto routed = [&](const Route& route) { engines.push_back(route.engine); };
  EXPECT_TRUE(TalkService(runtime).make(talk(), -1, "", events, {.events = {.routed = routed}}).speech);
  EXPECT_THAT(engines, ElementsAre("mlx", "torch"));
  EXPECT_THAT(fractions, ElementsAre(0.1, 0.1, 1.0));
}

TEST_F(Mac, ATalkWhoseClipIsRefusedMakesNoSpeech) {
  Runtime runtime = start(12);
  const TalkEvents events{.speaking = [](const SpeechProgress&) { ADD_FAILURE() << "it spoke"; }};
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { TalkService(runtime).make(talk(), -1, "", events, {}); }),
              HasSubstr("has 12 GB"));
}

TEST_F(Mac, AnyOtherMachineStartsNoMlxUnasked) {
  Runtime runtime = start(16, /*apple_silicon=*/false);
  say(runtime, "qwen");
  route_capabilities(runtime, {});
  gather_facts(runtime, {}, /*every_engine=*/false);
  EXPECT_THAT(started(), testing::Not(HasSubstr("mlx")));
}

}  // namespace
}  // namespace kinevox
