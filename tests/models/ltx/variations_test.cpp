// The pipelines for footage, sound, LoRAs, control and guidance against Lightricks' own, whose outputs
// tests/reference/ltx_variations.py stored.
#include <gmock/gmock.h>

#include <map>

#include "models/ltx/clip_support.h"
#include "models/ltx/lora.h"
#include "models/ltx/stages.h"
#include "models/ltx/video_vae/decoder.h"

namespace kinevox::ltx {
namespace {

using testing::ElementsAre;
using testing::Pair;

// Float32 on both sides, through the encoders, up to eleven steps and the decoders.
constexpr double kVariationTolerance = 2e-4;

constexpr ClipShape kClip = {.frames = 17, .height = 128, .width = 192, .fps = kFps};
constexpr ClipShape kControlled = {.frames = 17, .height = 128, .width = 256, .fps = kFps};
constexpr ClipShape kFootage = {.frames = 33, .height = 64, .width = 96, .fps = kFps};
constexpr ClipShape kSmallClip = {.frames = 17, .height = 64, .width = 64, .fps = 120};  // Quick to make.
constexpr TimeSpan kSpan = {0.35, 0.75};
constexpr int kAdded = 8;
constexpr int kReach = 15;  // Half a second of frames, which an extension makes anew of its source.

// The jobs of the reference script, and a small one.
class Jobs {
 public:
  explicit Jobs(Weights checkpoint) : checkpoint_(std::move(checkpoint)) {}

  ClipJob plain(const ClipShape& shape = kClip) const {
    return {.shape = shape, .text = text(0), .noise = pooled_noise(pool_)};
  }

  ClipJob with_loras() const {
    ClipJob job = plain();
    job.loras = {lora("style", 0.8F), lora("motion", -0.5F)};
    return job;
  }

  ClipJob with_images(int count, const ClipShape& shape = kClip) const {
    ClipJob job = plain(shape);
    job.images = {pooled_image(pool_, shape, 3, 0, 0.9F), pooled_image(pool_, shape, 5, 16, 0.6F)};
    job.images.resize(count);
    return job;
  }

  ClipJob from_sound(int samples, int images) const {
    ClipJob job = with_images(images);
    job.source = {.frames = kClip.frames, .sound = sound(samples)};
    return job;
  }

  ClipJob retake(const Both<std::optional<TimeSpan>>& anew = {kSpan, kSpan}, int samples = 18000) const {
    ClipJob job = plain(kFootage);
    job.source = {.frames = kFootage.frames,
                  .picture = frames(kFootage.frames, kFootage.height, kFootage.width),
                  .sound = sound(samples),
                  .anew = anew};
    return job;
  }

  ClipJob small_retake() const {
    constexpr TimeSpan kEnd = {0.1, 1};
    ClipJob job = plain(kSmallClip);
    job.source = {.frames = kSmallClip.frames,
                  .picture = frames(kSmallClip.frames, kSmallClip.height, kSmallClip.width),
                  .sound = sound(2400),
                  .anew = {kEnd, kEnd}};
    return job;
  }

  ClipJob extension(bool at_start) const {
    const TimeSpan span = at_start ? TimeSpan{0, (kAdded + kReach) / kFps}
                                   : TimeSpan{(kFootage.frames - kReach) / kFps, (kFootage.frames + kAdded) / kFps};
    ClipJob job = retake({span, span});
    job.shape.frames += kAdded;
    job.source.first = at_start ? kAdded : 0;
    return job;
  }

  ClipJob controlled(int count, const ReferenceScale& scale) const {
    ClipJob job = with_images(1, kControlled);
    job.control = {.picture = frames(count, kControlled.height / 2 / scale.space, kControlled.width / 2 / scale.space),
                   .frames = count,
                   .scale = scale,
                   .strength = 0.8F,
                   .loras = {lora("style", 1)}};
    return job;
  }

  ClipJob guided(ClipJob job, const Both<GuidanceScales>& scales = Guidance().scales) const {
    job.loras = {lora("style", 0.8F)};
    job.guidance = {.steps = 4,
                    .mix = {.negative_text = text(1), .scales = scales, .stg_block = 2},
                    .distilled_lora = {lora("motion", 1)}};
    return job;
  }

 private:
  Tensor pooled(std::size_t stride, const Shape& shape) const {
    const std::vector<float> values = to_floats(pool_);
    std::vector<float> picked(std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()));
    for (std::size_t i = 0; i < picked.size(); ++i) picked[i] = values[i * stride % 16381];
    return from_floats(picked, shape, kHost);
  }

  Both<Tensor> text(int index) const { return {pooled(13 + index, {11, 32}), pooled(17 + index, {11, 16})}; }

  Tensor sound(int samples) const { return samples == 0 ? Tensor() : pooled(11, {samples, 2}) * 0.125F; }

  FrameSource frames(int count, int height, int width) const {
    return [all = pooled(7, {count, height, width, 3}) * 0.5F](int first, int some) {
      return slice(all, 0, first, first + some);
    };
  }

  WeightedLora lora(const std::string& name, float strength) const {
    return {open_lora(test_model("loras") / (name + ".safetensors"), checkpoint_, name), strength};
  }

  Weights checkpoint_;
  Tensor pool_ = Fixture("ltx/clips")["pool"];
};

using MakeJob = ClipJob (*)(const Jobs&);

const std::map<std::string, MakeJob> kVariations = {
    {"loras", [](const Jobs& jobs) { return jobs.with_loras(); }},
    {"from_sound", [](const Jobs& jobs) { return jobs.from_sound(7000, 1); }},
    {"retake", [](const Jobs& jobs) { return jobs.retake(); }},
    {"retake_picture", [](const Jobs& jobs) { return jobs.retake({.video = kSpan}); }},
    {"retake_sound", [](const Jobs& jobs) { return jobs.retake({.audio = kSpan}); }},
    {"retake_mute",
     [](const Jobs& jobs) {
       return jobs.retake({kSpan, kSpan}, /*samples=*/0);
     }},
    {"extend_end", [](const Jobs& jobs) { return jobs.extension(/*at_start=*/false); }},
    {"extend_start", [](const Jobs& jobs) { return jobs.extension(/*at_start=*/true); }},
    {"control", [](const Jobs& jobs) { return jobs.controlled(40, {.space = 2, .time = 2}); }},
    {"short_control", [](const Jobs& jobs) { return jobs.controlled(12, {}); }},
    {"guided", [](const Jobs& jobs) { return jobs.guided(jobs.with_images(2)); }},
    {"partly_guided",
     [](const Jobs& jobs) {
       return jobs.guided(jobs.with_images(2), {{.cfg = 2}, {.stg = 1.5F}});
     }},
    {"guided_from_sound", [](const Jobs& jobs) { return jobs.guided(jobs.from_sound(12000, 0)); }},
    {"guided_retake", [](const Jobs& jobs) { return jobs.guided(jobs.retake()); }},
    {"guided_retake_picture", [](const Jobs& jobs) { return jobs.guided(jobs.retake({.video = kSpan})); }}};

// LTX-2.5 is there for what it does differently: its ancestral steps, or their absence, and its mark on the first
// frame.
std::vector<std::string> cases() {
  std::vector<std::string> names = {"2.5.from_sound",   "2.5.retake",  "2.5.retake_picture",
                                    "2.5.extend_start", "2.5.control", "2.5.guided"};
  for (const auto& [name, job] : kVariations) names.push_back("2.3." + name);
  return names;
}

class LtxVariation : public testing::TestWithParam<std::tuple<Device, std::string>> {};

INSTANTIATE_TEST_SUITE_P(Ltx, LtxVariation,
                         testing::Combine(testing::ValuesIn(available_devices()), testing::ValuesIn(cases())));

TEST_P(LtxVariation, MatchesTheReference) {
  const auto& [device, name] = GetParam();
  const PartFiles files = open_model(name.substr(0, 3), device);
  const ClipJob job = kVariations.at(name.substr(4))(Jobs(files.transformer));
  const Clip clip = make(load_in_turn(files, {.resident = 2}), job);
  const Fixture reference("ltx/variations");
  EXPECT_EQ(clip.frames.shape(), (Shape{job.shape.frames, job.shape.height, job.shape.width, 3}));
  EXPECT_TRUE(is_close(every(401, colours_of(clip.frames)), reference[name + ".frames"], kVariationTolerance));
  if (name.ends_with("from_sound")) return;  // Upstream gives back the recording.
  EXPECT_TRUE(is_close(every(61, clip.sound), reference[name + ".sound"], kVariationTolerance));
}

class LtxVariations : public testing::Test {
 protected:
  PartFiles files_ = open_model("2.3", kHost);
  Parts parts_ = load_in_turn(files_);
  Jobs jobs_{files_.transformer};
  ClipSink sink_ = {.progress = [](ClipPhase, double, int) {}};
};

TEST_F(LtxVariations, LorasChangeWithoutAReloadAndLeaveNoTrace) {
  const Tensor never_adapted = make(parts_, jobs_.small_retake()).frames;
  int loads = 0;
  parts_.transformer = kept<Transformer>([&, load = parts_.transformer] {
    ++loads;
    return load();
  });
  ClipJob adapted = jobs_.small_retake();
  adapted.loras = jobs_.with_loras().loras;
  const Tensor resident = make(parts_, adapted).frames;
  EXPECT_FALSE(is_close(resident, never_adapted, 0.01));
  EXPECT_TRUE(is_close(make(parts_, jobs_.small_retake()).frames, never_adapted, 0));

  adapted.noise = jobs_.small_retake().noise;
  adapted.resident_lora_bytes = 0;
  EXPECT_TRUE(is_close(make(parts_, adapted).frames, resident, 0));
  EXPECT_EQ(loads, 1);
}

TEST_F(LtxVariations, ACancelledClipLeavesNoLoraBehind) {
  parts_.transformer = kept(parts_.transformer);
  const auto velocity = [transformer = parts_.transformer(), text = jobs_.plain(kSmallClip).text] {
    const Both<Track> tracks = {video_track(random_tensor({1, 2, 2, 128}, 1), kFps),
                                audio_track(random_tensor({2, 128}, 2))};
    return (*transformer)({tracks.video.latent, tracks.audio.latent}, {1, 1}, transformer->prepare(tracks, text))[0]
        .video;
  };
  const Tensor before = velocity();
  sink_.progress = [](ClipPhase, double done, int) {
    if (done > 0) throw std::runtime_error("cancelled");
  };
  EXPECT_THROW(make_clip(parts_, jobs_.with_loras(), sink_), std::runtime_error);
  EXPECT_TRUE(is_close(velocity(), before, 0));
}

TEST_F(LtxVariations, FootageIsReadInPiecesAndTakesOneStage) {
  ClipJob job = jobs_.small_retake();
  std::vector<std::pair<int, int>> reads;
  job.source.picture = [&, read = job.source.picture](int first, int count) {
    reads.emplace_back(first, count);
    return read(first, count);
  };
  parts_.upscaler = nullptr;
  using enum ClipPhase;
  EXPECT_THAT(make(parts_, job).phases, ElementsAre(encoding_source, only_stage, decoding_sound, decoding_frames));
  EXPECT_THAT(reads, ElementsAre(Pair(0, 1), Pair(1, 8), Pair(9, 8)));
}

// The reference skips the second stage of a clip that is twice as large. That first stage is the one of the variation
// "control", and its preview is the last frame of its first two latent frames.
TEST_F(LtxVariations, AControlledClipInOneStageIsTheFirstStageOfOneTwiceAsLarge) {
  Tensor preview;
  sink_.preview = [&](const Tensor& frame) { preview = frame; };
  make_clip(parts_, kVariations.at("control")(jobs_), sink_);

  ClipJob job = kVariations.at("control")(jobs_);
  job.one_stage = true;
  job.shape.height /= 2;
  job.shape.width /= 2;
  job.images[0].full_size = job.images[0].half_size;
  parts_.upscaler = nullptr;
  const Tensor latent = sample_stages(parts_, job, encode_conditioning(parts_, job, sink_), sink_).video;
  std::vector<Tensor> frames;
  parts_.decoder()->decode(
      slice(latent, 0, 0, 2), [&](const Tensor& some) { frames.push_back(some); }, [](double) {});
  EXPECT_TRUE(is_close(slice(concat(frames, 0), 0, 8, 9), preview, 0));
}

TEST_F(LtxVariations, ATrackThatNobodyTakesIsNotDecoded) {
  const Clip both = make(parts_, jobs_.small_retake());

  Parts deaf = parts_;
  deaf.audio_decoder = nullptr;
  deaf.vocoder = nullptr;
  std::vector<Tensor> frames;
  make_clip(deaf, jobs_.small_retake(),
            {.progress = sink_.progress, .frames = [&](const Tensor& x) { frames.push_back(x); }});
  EXPECT_TRUE(is_close(concat(frames, 0), both.frames, 0));

  parts_.decoder = nullptr;
  Tensor sound;
  sink_.sound = [&](const Tensor& samples) { sound = samples; };
  make_clip(parts_, jobs_.small_retake(), sink_);
  EXPECT_TRUE(is_close(sound, both.sound, 0));
}

TEST_F(LtxVariations, APreviewComesBetweenTheStagesAndChangesNothing) {
  const Tensor unwatched = make(parts_, jobs_.plain(kSmallClip)).frames;
  std::weak_ptr<const VideoDecoder> decoder;
  parts_.decoder = [&, load = parts_.decoder] {
    auto loaded = load();
    decoder = loaded;
    return loaded;
  };
  std::vector<Tensor> previews, frames;
  parts_.upscaler = [&, load = parts_.upscaler] {
    EXPECT_EQ(previews.size(), 1);
    EXPECT_TRUE(decoder.expired());
    return load();
  };
  sink_.preview = [&](const Tensor& frame) { previews.push_back(frame); };
  sink_.frames = [&](const Tensor& some) { frames.push_back(some); };
  make_clip(parts_, jobs_.plain(kSmallClip), sink_);
  ASSERT_EQ(previews.size(), 1);
  EXPECT_EQ(previews[0].shape(), (Shape{1, kSmallClip.height / 2, kSmallClip.width / 2, 3}));
  EXPECT_TRUE(is_close(concat(frames, 0), unwatched, 0));
}

}  // namespace
}  // namespace kinevox::ltx
