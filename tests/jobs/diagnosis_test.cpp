#include "jobs/diagnosis.h"

#include <gmock/gmock.h>

#include "jobs/pinned_mlx.h"
#include "jobs/speech_memory.h"
#include "support/constants.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using State = ListedModel::State;

constexpr std::int64_t kGigabyte = 1'000'000'000;

EngineFacts torch_with(std::vector<WorkerSurvey::Gpu> gpus) {
  return {WorkerSurvey{.version = "2.11.0", .gpus = std::move(gpus), .phonemes = true}};
}

// The models are the starter voice and the main model.
MachineFacts roomy_machine(State state) {
  MachineFacts facts{.torch = torch_with({}),
                     .hardware = {.memory_bytes = 16 * kGigabyte},
                     .available_bytes = 12 * kGigabyte,
                     .free_disk_bytes = 100 * kGigabyte};
  for (const std::string_view name : {kStarterVoice, kMainModel}) {
    const CatalogEntry& entry = *find_in_catalog(name);
    facts.models.push_back(
        {.name = std::string(name), .kind = entry.kind, .state = state, .download_bytes = entry.bytes});
  }
  return facts;
}

TEST(Diagnosis, AdviceLeadsFromAFreshMachineToNothingToDo) {
  const Diagnosis fresh = diagnose(roomy_machine(State::absent));
  EXPECT_TRUE(fresh.can_speak);
  EXPECT_EQ(fresh.default_model, kStarterVoice);
  EXPECT_THAT(fresh.advice, ElementsAre(HasSubstr("kinevox say"), HasSubstr("kinevox pull qwen3-tts")));
  EXPECT_THAT(diagnose(roomy_machine(State::incomplete)).advice, Contains(HasSubstr("Finish a download")));

  const Diagnosis done = diagnose(roomy_machine(State::ready));
  EXPECT_EQ(done.default_model, kMainModel);
  EXPECT_THAT(done.advice, ElementsAre());
}

TEST(Diagnosis, MemoryRulesAModelOutAndDiskOnlyOneToDownload) {
  MachineFacts facts = roomy_machine(State::absent);
  facts.free_disk_bytes = kGigabyte;
  EXPECT_EQ(diagnose(facts).models.at(0).device(), kHost);
  EXPECT_THAT(diagnose(facts).models.at(1).obstacle, HasSubstr("disk"));

  facts.models.at(1).state = State::ready;
  EXPECT_TRUE(diagnose(facts).can_speak);
  facts.available_bytes = kGigabyte;
  EXPECT_FALSE(diagnose(facts).can_speak);
  EXPECT_THAT(diagnose(facts).advice, Contains(HasSubstr("free memory")));
}

TEST(SpeechMemory, CoversThePeaksThatWereMeasured) {
  const CatalogEntry& model = *find_in_catalog(kMainModel);
  const auto bytes = [&](Quantization bits) { return speech_memory_bytes(model.kind, model.bytes, kHost, bits); };
  EXPECT_GE(bytes(Quantization::none), 2'440'000'000);
  EXPECT_THAT(bytes(Quantization::eight_bits), testing::AllOf(testing::Ge(1'660'000'000), testing::Lt(2'440'000'000)));
  EXPECT_THAT(bytes(Quantization::four_bits), testing::AllOf(testing::Ge(1'340'000'000), testing::Lt(1'660'000'000)));
}

TEST(Diagnosis, AGpuTakesQwen3TtsIfItHasRoom) {
  MachineFacts facts = roomy_machine(State::ready);
  facts.torch = torch_with({{.device = kGpu, .total_bytes = 8 * kGigabyte}});
  EXPECT_EQ(diagnose(facts).models.at(0).device(), kHost);
  EXPECT_EQ(diagnose(facts).models.at(1).device(), kGpu);

  facts.torch = torch_with({{.device = kGpu, .total_bytes = kGigabyte}});
  EXPECT_THAT(diagnose(facts).advice, ElementsAre(HasSubstr("--device cpu")));
}

TEST(Diagnosis, AVideoModelNeedsDiskForItsFilesButNotMemory) {
  MachineFacts facts = roomy_machine(State::ready);
  facts.models.push_back({.name = "ltx-2.3", .kind = {ModelKind::Variant::video}, .download_bytes = 71 * kGigabyte});
  const auto outlook = [&] { return diagnose(facts).models.at(2); };
  EXPECT_EQ(outlook().device(), kHost);
  EXPECT_THAT(diagnose(facts).advice, ElementsAre());

  facts.torch = torch_with({{.device = kGpu, .total_bytes = 12 * kGigabyte}});
  EXPECT_EQ(outlook().device(), kGpu);
  EXPECT_THAT(outlook().memory_bytes, testing::AllOf(testing::Gt(kGigabyte), testing::Le(12 * kGigabyte)));

  facts.free_disk_bytes = 50 * kGigabyte;
  EXPECT_THAT(outlook().obstacle, HasSubstr("71.0 GB of free disk"));

  facts.models.at(2).state = State::ready;
  facts.torch = torch_with({{.device = kGpu, .total_bytes = kGigabyte}});
  EXPECT_EQ(outlook().obstacle, "too little memory on " + to_string(kGpu) + " for 896x512");
  EXPECT_THAT(diagnose(facts).advice, Contains(HasSubstr("--model ltx-2.3 --dry-run")));
  EXPECT_TRUE(diagnose(facts).can_speak);
}

TEST(Diagnosis, PlansAnImageAndLeavesOutThePartsForControl) {
  MachineFacts facts = roomy_machine(State::ready);
  facts.models.push_back({.name = "depth", .kind = {ModelKind::Variant::control}});
  facts.models.push_back({.name = "stills", .kind = {ModelKind::Variant::image}, .state = State::ready});
  facts.torch = torch_with({{.device = kGpu, .total_bytes = 12 * kGigabyte}});
  ASSERT_EQ(diagnose(facts).models.size(), 3);
  EXPECT_THAT(diagnose(facts).models.at(2).memory_bytes,
              testing::AllOf(testing::Gt(kGigabyte), testing::Le(12 * kGigabyte)));

  facts.torch = torch_with({{.device = kGpu, .total_bytes = kGigabyte}});
  EXPECT_THAT(diagnose(facts).advice, Contains(HasSubstr("kinevox image PROMPT --model stills --dry-run")));
}

TEST(Diagnosis, AMacHearsOfItsEnginesAndOfTooLittleMemoryForVideo) {
  const std::vector<WorkerSurvey::Gpu> gpus = {{.device = kMetal, .total_bytes = 6 * kGigabyte}};
  MachineFacts facts = roomy_machine(State::ready);
  facts.models.push_back({.name = "ltx-2.3", .kind = {ModelKind::Variant::video}});
  facts.hardware = {.apple_silicon = true, .memory_bytes = std::int64_t{8} << 30};
  facts.torch = torch_with(gpus);
  facts.mlx = {WorkerSurvey{.version = pinned_mlx(), .gpus = gpus}};
  const auto engine = [&](int model) { return diagnose(facts).models.at(model).route.value_or(Route{}).engine; };
  EXPECT_EQ(engine(0), "torch");
  EXPECT_EQ(engine(1), "mlx");
  EXPECT_THAT(diagnose(facts).models.at(2).obstacle, HasSubstr("15 GB of unified memory, or --allow-low-memory"));
  EXPECT_THAT(diagnose(facts).advice, ElementsAre());

  facts.mlx = {.failure = "It is missing."};
  EXPECT_EQ(engine(1), "torch");
  EXPECT_THAT(diagnose(facts).advice, ElementsAre(HasSubstr("It is missing.")));

  facts.available_bytes = kGigabyte;
  EXPECT_THAT(diagnose(facts).models.at(1).obstacle, HasSubstr("free memory"));
}

TEST(Diagnosis, ABrokenInstallationComesFirst) {
  MachineFacts facts = roomy_machine(State::absent);
  facts.torch.survey = WorkerSurvey{.version = "2.11.0", .phonemes = false, .problems = {"Install espeak-ng."}};
  EXPECT_FALSE(diagnose(facts).can_speak);
  EXPECT_EQ(diagnose(facts).advice.at(0), "Install espeak-ng.");

  facts.torch = {.failure = "Build it again."};
  EXPECT_THAT(diagnose(facts).advice, ElementsAre("Build it again."));
}

TEST(Machine, AFolderThatIsNotMadeYetHasItsDisksSpace) {
  const ScratchFolder root;
  EXPECT_GT(free_disk_bytes(root.path() / "not/yet"), 0);
  EXPECT_FALSE(std::filesystem::exists(root.path() / "not"));
}

}  // namespace
}  // namespace kinevox
