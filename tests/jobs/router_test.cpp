#include "jobs/router.h"

#include <gmock/gmock.h>

#include <map>

#include "jobs/pinned_mlx.h"
#include "support/constants.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::int64_t kGB = 1'000'000'000;

struct Machine {
  Hardware hardware;
  std::map<std::string, InstalledEngine> engines;
  std::vector<std::string> asked;

  Route route(const Workload& workload) {
    return choose_route(workload, hardware, [&](const std::string& name, bool with_gpus) {
      asked.push_back(with_gpus ? name : name + " alone");
      if (!engines.contains(name)) throw Error({.code = ErrorCode::unavailable, .cause = name + " is missing."});
      return engines.at(name);
    });
  }

  std::string refusal(ErrorCode code, const Workload& workload) {
    return error_from(code, [&] { route(workload); });
  }
};

Machine with_gpu(std::int64_t room = 24 * kGB) {
  return {
      .hardware = {.memory_bytes = 8 * kGiB},
      .engines = {{kTorch, {.version = "2.11.0", .gpus = {{kGpu, "RTX 4090", 24 * kGB, room}}, .driver_found = true}},
                  {kMlx, {.version = pinned_mlx()}}}};
}

Machine no_gpu() { return {.engines = {{kTorch, {.version = "2.11.0", .gpu_obstacle = "No driver."}}}}; }

Machine mac(std::int64_t memory = 16 * kGiB) {
  const GpuRoom gpu{kMetal, "Apple M4", memory, memory};
  return {
      .hardware = {.apple_silicon = true, .memory_bytes = memory},
      .engines = {{kTorch, {.version = "2.11.0", .gpus = {gpu}}}, {kMlx, {.version = pinned_mlx(), .gpus = {gpu}}}}};
}

Workload speech(std::int64_t bytes = 4 * kGB) { return {.model = "qwen3-tts", .gpu_bytes = bytes}; }

struct Row {
  const char* name;
  Task task;
  const char* engine_on_mac;
  bool takes_gpu;
  bool needs_video_memory;
};

class RoutingTable : public testing::TestWithParam<Row> {};

INSTANTIATE_TEST_SUITE_P(, RoutingTable,
                         testing::Values(Row{"Piper", Task::piper, "torch", false, false},
                                         Row{"Qwen3Tts", Task::qwen3_tts, "mlx", true, false},
                                         Row{"VibeVoice", Task::vibevoice, "torch", true, false},
                                         Row{"TextToVideo", Task::text_to_video, "mlx", true, true},
                                         Row{"ImageToVideo", Task::image_to_video, "mlx", true, true},
                                         Row{"Embeddings", Task::prepared_embeddings, "torch", true, true},
                                         Row{"Guided", Task::guided_video, "torch", true, true},
                                         Row{"AudioToVideo", Task::audio_to_video, "torch", true, true},
                                         Row{"Retake", Task::retake, "torch", true, true},
                                         Row{"Extend", Task::extend, "torch", true, true},
                                         Row{"Bridge", Task::bridge, "torch", true, true},
                                         Row{"IcLora", Task::ic_lora, "torch", true, true},
                                         Row{"Image", Task::image, "torch", true, false}),
                         [](const auto& row) { return row.param.name; });

TEST_P(RoutingTable, OnAppleSiliconAutoStartsOneEngineAndSaysWhy) {
  Machine machine = mac();
  const Route route = machine.route({.task = GetParam().task});
  EXPECT_EQ(route.engine, GetParam().engine_on_mac);
  EXPECT_EQ(route.device, GetParam().takes_gpu ? kMetal : kHost);
  EXPECT_FALSE(route.fallback);
  EXPECT_THAT(route.reason, HasSubstr("which auto takes for"));
  EXPECT_THAT(route.quality_warning, IsEmpty());
  EXPECT_THAT(machine.asked, ElementsAre(testing::StartsWith(route.engine)));
}

TEST_P(RoutingTable, ElsewhereAutoNeverAsksForMlx) {
  Machine machine = with_gpu();
  const Route route = machine.route({.task = GetParam().task});
  EXPECT_EQ(route.engine, "torch");
  EXPECT_EQ(route.device, GetParam().takes_gpu ? kGpu : kHost);
  EXPECT_THAT(machine.asked, ElementsAre(GetParam().takes_gpu ? "torch" : "torch alone"));
}

TEST_P(RoutingTable, EitherEngineCanBeForced) {
  EXPECT_EQ(mac().route({.task = GetParam().task, .engine = kTorch}).engine, "torch");
  const Workload forced{.task = GetParam().task, .engine = kMlx};
  for (Machine machine : {mac(), with_gpu()}) {
    const Route route = machine.route(forced);
    EXPECT_EQ(route.engine, "mlx");
    EXPECT_EQ(route.device, machine.hardware.apple_silicon && GetParam().takes_gpu ? kMetal : kHost);
    EXPECT_THAT(route.reason, HasSubstr("as asked"));
  }
}

TEST_P(RoutingTable, VideoNeeds15GbOfUnifiedMemoryOrTheOverride) {
  const Workload workload{.task = GetParam().task};
  EXPECT_NO_THROW(mac(15 * kGiB).route(workload));
  Machine small = mac(15 * kGiB - 1);
  if (GetParam().needs_video_memory) {
    EXPECT_THAT(small.refusal(ErrorCode::invalid_request, workload),
                AllOf(HasSubstr("needs 15 GB"), HasSubstr("has 14 GB"), HasSubstr("--allow-low-memory")));
  }
  EXPECT_EQ(small.route({.task = GetParam().task, .allow_low_memory = GetParam().needs_video_memory}).engine,
            GetParam().engine_on_mac);
}

TEST(Router, VideoTakesMlxOnlyForBf16WeightsThatAreOnDisk) {
  for (const Task task : {Task::text_to_video, Task::image_to_video}) {
    for (const Workload& workload :
         {Workload{.task = task, .on_disk = false}, {.task = task, .quantization = VideoQuantization::eight_bits}}) {
      Machine machine = mac();
      EXPECT_THAT(machine.route(workload).reason, AllOf(HasSubstr("engine is torch"), HasSubstr("only for BF16")));
      EXPECT_THAT(machine.asked, ElementsAre("torch"));
    }
  }
  EXPECT_EQ(mac().route({.task = Task::qwen3_tts, .on_disk = false}).engine, "mlx");
}

TEST(Router, QuantisedVideoIsWarnedOfOnEitherEngine) {
  for (const char* engine : {"auto", kMlx}) {
    const Workload workload{
        .task = Task::text_to_video, .engine = engine, .quantization = VideoQuantization::four_bits};
    EXPECT_THAT(mac().route(workload).quality_warning, AllOf(HasSubstr("4 bits"), HasSubstr("quality")));
  }
}

TEST(Router, AutoTakesOnlyThePinnedMlxAndOnlyWithAGpu) {
  const Workload video{.task = Task::text_to_video};
  Machine machine = mac();
  machine.engines[kMlx].version += ".dev1";
  EXPECT_THAT(machine.route(video).reason, AllOf(HasSubstr("engine is torch"), HasSubstr("only " + pinned_mlx())));
  EXPECT_EQ(machine.route({.task = Task::text_to_video, .engine = kMlx}).engine, "mlx");

  machine.engines[kMlx] = {.version = pinned_mlx()};
  EXPECT_THAT(machine.route(video).reason, AllOf(HasSubstr("engine is torch"), HasSubstr("MLX finds no GPU")));
}

TEST(Router, AMissingMlxIsPassedOverUnlessItIsForced) {
  Machine machine = mac();
  machine.engines.erase(kMlx);
  EXPECT_THAT(machine.route(speech()).reason, AllOf(HasSubstr("engine is torch"), HasSubstr("mlx is missing")));
  EXPECT_THAT(machine.refusal(ErrorCode::unavailable, {.engine = kMlx}), HasSubstr("mlx is missing"));
}

TEST(Router, AMacsCpuIsTorchsUnlessMlxIsForced) {
  for (Workload workload : {Workload{.device = kHost}, {.kept_off_gpu = "it is held"}, speech(20 * kGB)}) {
    const Route route = mac().route(workload);
    EXPECT_EQ(route.engine, "torch");
    EXPECT_EQ(route.device, kHost);
    EXPECT_EQ(route.fallback, !workload.device);
    workload.engine = kMlx;
    EXPECT_EQ(mac().route(workload).engine, "mlx");
  }
}

TEST(Router, WhatCannotBeIsRefusedByName) {
  EXPECT_THAT(mac().refusal(ErrorCode::invalid_request, {.engine = "jax"}), HasSubstr("'jax'"));
  EXPECT_THAT(mac().refusal(ErrorCode::unavailable, {.device = kGpu}), HasSubstr("Use metal"));
  EXPECT_THAT(with_gpu().refusal(ErrorCode::unavailable, {.device = kMetal}), HasSubstr("Apple Silicon"));
  EXPECT_THAT(with_gpu().refusal(ErrorCode::invalid_request, {.engine = kMlx, .device = kGpu}), HasSubstr("cuda:0"));
}

TEST(Router, SpeechTakesAGpuThatHasRoomAndSaysWhy) {
  const Route route = with_gpu(5 * kGB).route(speech());
  EXPECT_EQ(route.device, kGpu);
  EXPECT_EQ(route.version, "2.11.0");
  EXPECT_FALSE(route.fallback);
  EXPECT_THAT(route.reason, AllOf(HasSubstr("RTX 4090"), HasSubstr("torch 2.11.0")));
}

TEST(Router, SpeechBesideALargeJobFallsBackOnTheCpu) {
  const Route crowded = with_gpu(3 * kGB).route(speech());
  EXPECT_EQ(crowded.device, kHost);
  EXPECT_TRUE(crowded.fallback);
  EXPECT_THAT(crowded.reason, HasSubstr("other jobs"));
  EXPECT_THAT(with_gpu().route(speech(30 * kGB)).reason, HasSubstr("the GPU has 24"));
}

TEST(Router, AModelThatIsLoadedNeedsNoMoreRoom) {
  Machine machine = with_gpu(0);
  machine.engines[kTorch].gpus[0].has_model = true;
  EXPECT_EQ(machine.route(speech()).device, kGpu);
}

TEST(Router, ANamedGpuIsWaitedForAndNeverReplaced) {
  Workload forced = speech();
  forced.device = kGpu;
  forced.kept_off_gpu = "it failed there";
  const Route route = with_gpu(0).route(forced);
  EXPECT_EQ(route.device, kGpu);
  EXPECT_TRUE(route.must_queue);
  EXPECT_THAT(no_gpu().refusal(ErrorCode::unavailable, forced), HasSubstr("No driver."));
  forced.device->index = 1;
  EXPECT_THAT(with_gpu(0).refusal(ErrorCode::unavailable, forced), HasSubstr("cuda:1"));
}

TEST(Router, VideoTakesTheGpuHoweverFull) { EXPECT_EQ(with_gpu(0).route({.task = Task::text_to_video}).device, kGpu); }

TEST(Router, OnlyAGpuThatCannotBeUsedMakesTheCpuAFallback) {
  EXPECT_FALSE(no_gpu().route(speech()).fallback);
  Machine broken = no_gpu();
  broken.engines[kTorch].driver_found = true;
  broken.engines[kTorch].gpu_obstacle = "The driver is too old.";
  const Route route = broken.route(speech());
  EXPECT_TRUE(route.fallback);
  EXPECT_THAT(route.reason, HasSubstr("too old"));
}

TEST(Router, VersionsOfTorchAreComparedAsNumbers) {
  const auto with = [](const char* version) { return Machine{.engines = {{kTorch, {.version = version}}}}; };
  EXPECT_EQ(with("3.0.0+cu130").route(speech()).version, "3.0.0+cu130");
  for (const char* version : {"2.9.1", "2", "", "nightly"}) {
    EXPECT_THAT(with(version).refusal(ErrorCode::unavailable, speech()), HasSubstr("2.11 or later"));
  }
}

TEST(Router, ItSaysWhenWeightsAreMissing) {
  EXPECT_THAT(no_gpu().route({.model = "ltx-2.3", .on_disk = false}).reason, HasSubstr("not on disk"));
}

}  // namespace
}  // namespace kinevox
