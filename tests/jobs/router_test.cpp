#include "jobs/router.h"

#include <gmock/gmock.h>

#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using Kind = Workload::Kind;

constexpr std::int64_t kGB = 1'000'000'000;
constexpr Device kGpu{Device::Kind::cuda, 0};

std::vector<InstalledEngine> with_gpu(std::int64_t room) {
  return {{.name = "torch", .version = "2.11.0", .gpus = {{kGpu, "RTX 4090", 24 * kGB, room}}, .driver_found = true}};
}

const std::vector<InstalledEngine> kNoGpu = {{.name = "torch", .version = "2.11.0", .gpu_obstacle = "No driver."}};

Workload speech(std::int64_t bytes = 4 * kGB) { return {.model = "qwen3-tts", .gpu_bytes = bytes}; }

TEST(Router, SpeechTakesAGpuThatHasRoomAndSaysWhy) {
  const Route route = choose_route(speech(), with_gpu(5 * kGB));
  EXPECT_EQ(route.device, kGpu);
  EXPECT_EQ(route.version, "2.11.0");
  EXPECT_FALSE(route.fallback);
  EXPECT_THAT(route.reason, AllOf(HasSubstr("RTX 4090"), HasSubstr("torch 2.11.0")));
}

TEST(Router, SpeechBesideALargeJobFallsBackOnTheCpu) {
  const Route crowded = choose_route(speech(), with_gpu(3 * kGB));
  EXPECT_EQ(crowded.device, kHost);
  EXPECT_TRUE(crowded.fallback);
  EXPECT_THAT(crowded.reason, HasSubstr("other jobs"));
  EXPECT_THAT(choose_route(speech(30 * kGB), with_gpu(24 * kGB)).reason, HasSubstr("the GPU has 24"));
}

TEST(Router, AModelThatIsLoadedNeedsNoMoreRoom) {
  Workload loaded = speech();
  loaded.loaded_on = {kGpu};
  EXPECT_EQ(choose_route(loaded, with_gpu(0)).device, kGpu);
}

TEST(Router, ANamedGpuIsWaitedForAndNeverReplaced) {
  Workload forced = speech();
  forced.device = kGpu;
  const Route route = choose_route(forced, with_gpu(0));
  EXPECT_EQ(route.device, kGpu);
  EXPECT_TRUE(route.must_queue);
  EXPECT_THAT(error_from(ErrorCode::unavailable, [&] { choose_route(forced, kNoGpu); }), HasSubstr("No driver."));
  forced.device->index = 1;
  EXPECT_THAT(error_from(ErrorCode::unavailable, [&] { choose_route(forced, with_gpu(0)); }), HasSubstr("cuda:1"));
}

TEST(Router, VideoTakesTheGpuHoweverFullAndPiperTheCpu) {
  EXPECT_EQ(choose_route({.kind = Kind::video}, with_gpu(0)).device, kGpu);
  const Route piper = choose_route({.kind = Kind::light_speech}, with_gpu(24 * kGB));
  EXPECT_EQ(piper.device, kHost);
  EXPECT_FALSE(piper.fallback);
}

TEST(Router, OnlyAGpuThatCannotBeUsedMakesTheCpuAFallback) {
  EXPECT_FALSE(choose_route(speech(), kNoGpu).fallback);
  std::vector<InstalledEngine> broken = kNoGpu;
  broken[0].driver_found = true;
  broken[0].gpu_obstacle = "The driver is too old.";
  const Route route = choose_route(speech(), broken);
  EXPECT_TRUE(route.fallback);
  EXPECT_THAT(route.reason, HasSubstr("too old"));
}

TEST(Router, ANamedEngineIsUsedOrRefused) {
  Workload forced = speech();
  forced.engine = "torch";
  EXPECT_THAT(choose_route(forced, kNoGpu).reason, HasSubstr("as asked"));
  forced.engine = "mlx";
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { choose_route(forced, kNoGpu); }), HasSubstr("'mlx'"));
}

TEST(Router, VersionsAreComparedAsNumbers) {
  const auto route_with = [](const char* version) {
    return choose_route(speech(), std::vector<InstalledEngine>{{.name = "torch", .version = version}});
  };
  EXPECT_EQ(route_with("3.0.0+cu130").version, "3.0.0+cu130");
  for (const char* version : {"2.9.1", "2", "", "nightly"}) {
    EXPECT_THAT(error_from(ErrorCode::unavailable, [&] { route_with(version); }), HasSubstr("2.11 or later"));
  }
}

TEST(Router, ItSaysWhenWeightsAreMissing) {
  EXPECT_THAT(choose_route({.model = "ltx-2.3", .on_disk = false}, kNoGpu).reason, HasSubstr("not on disk"));
}

}  // namespace
}  // namespace kinevox
