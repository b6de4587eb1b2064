// Against diffusers, by way of tests/reference/z_image_parity.py.
#include <gmock/gmock.h>

#include "models/z_image/autoencoder.h"
#include "models/z_image/image.h"
#include "models/z_image/prompt_encoder.h"
#include "models/z_image/transformer.h"
#include "support/parity.h"
#include "tensor/ops.h"

namespace kinevox::z_image {
namespace {

const Tick kQuiet = [] {};
constexpr Residency kStreamed{.resident = 1};

// Runs `check` on each device in float32 and, unless `in_bf16` is 0, in bf16, with that type's tolerance.
void in_each_type(double in_bf16, const std::function<void(const Checkpoint&, const Fixture&, double)>& check) {
  for (const Device device : available_devices()) {
    for (const DType dtype : {DType::f32, DType::bf16}) {
      if (dtype == DType::bf16 && in_bf16 == 0) continue;
      SCOPED_TRACE(to_string(device) + (dtype == DType::f32 ? " f32" : " bf16"));
      Checkpoint checkpoint = open_checkpoint(test_model("z-image-turbo"), device);
      checkpoint.transformer.weights = checkpoint.transformer.weights.with(dtype);
      checkpoint.autoencoder.weights = checkpoint.autoencoder.weights.with(dtype);
      // cuDNN convolves float32 with ten bits.
      const double in_f32 = device == kHost ? 1e-4 : 5e-3;
      check(checkpoint, Fixture("z_image/images", device), dtype == DType::f32 ? in_f32 : in_bf16);
    }
  }
}

ImageJob job_for(const Checkpoint& checkpoint, const Fixture& reference) {
  return {.ids = to_ints(reference["ids"]),
          .size = {80, 48},
          .steps = 8,
          .seed = 7,
          .plan = {{.device = checkpoint.text.weights.device(), .resident_blocks = 5}}};
}

// From 0 to 1, as the reference gives it.
Tensor image_of(const Checkpoint& checkpoint, const ImageJob& job) {
  WarmParts warm;
  const Tensor picture = cast(make_image(checkpoint, job, warm, [](const VideoProgress&) {}), DType::f32);
  return minimum(maximum(picture * 0.5F + 0.5F, 0), 1);
}

TEST(ZImageParity, TheTextEncoderGivesTheLastStateButOne) {
  in_each_type(0, [](const Checkpoint& checkpoint, const Fixture& reference, double tolerance) {
    const TextEncoder encoder(checkpoint.text, kStreamed, kQuiet);
    EXPECT_TRUE(is_close(encoder(to_ints(reference["ids"]), kQuiet), reference["states"], tolerance));
  });
}

TEST(ZImageParity, TheTransformerMatchesWithPaddingAndWithout) {
  in_each_type(0.05, [](const Checkpoint& checkpoint, const Fixture& reference, double tolerance) {
    const CaptionRefiner refiner(checkpoint.transformer, kStreamed, kQuiet);
    const Transformer transformer(checkpoint.transformer, {}, kQuiet);
    for (const std::string name : {"padded", "whole"}) {
      const Tensor latent = reference[name + ".latent"];
      const Context context = transformer.context_for(latent, refiner(reference[name + ".states"], kQuiet));
      EXPECT_TRUE(is_close(transformer(latent, 0.625, context, kQuiet), reference[name + ".velocity"], tolerance));
    }
  });
}

TEST(ZImageParity, TheAutoencoderMatchesInStripsOfAnyHeight) {
  in_each_type(0.05, [](const Checkpoint& checkpoint, const Fixture& reference, double tolerance) {
    const ImageEncoder encoder(checkpoint.autoencoder);
    const ImageDecoder decoder(checkpoint.autoencoder);
    for (const int pixels : {1, 16 * 24, kImageStripPixels}) {  // Five strips, two and a half, and one.
      SCOPED_TRACE(pixels);
      const Tensor latent = reference["latent"];
      EXPECT_TRUE(is_close(encoder(reference["picture"], latent, kQuiet, pixels), reference["encoded"], tolerance));
      EXPECT_TRUE(is_close(decoder(latent, kQuiet, pixels), reference["decoded"], tolerance));
    }
  });
}

TEST(ZImageParity, AnImageFromTextMatches) {
  in_each_type(0.1, [](const Checkpoint& checkpoint, const Fixture& reference, double tolerance) {
    EXPECT_TRUE(is_close(image_of(checkpoint, job_for(checkpoint, reference)), reference["from_text"], tolerance));
  });
}

TEST(ZImageParity, AnImageFromAPhotoMatches) {
  in_each_type(0.1, [](const Checkpoint& checkpoint, const Fixture& reference, double tolerance) {
    ImageJob job = job_for(checkpoint, reference);
    job.picture = cast(reference["photo"], DType::f32) * (1 / 127.5F) + -1;
    job.steps = 7;
    job.skipped_steps = 3;
    EXPECT_TRUE(is_close(image_of(checkpoint, job), reference["from_photo"], tolerance));
  });
}

TEST(ZImageParity, StreamedBlocksChangeNothing) {
  in_each_type(1, [](const Checkpoint& checkpoint, const Fixture& reference, double) {
    ImageJob job = job_for(checkpoint, reference);
    job.steps = 2;
    const Tensor resident = image_of(checkpoint, job);
    job.plan.memory.resident_blocks = 1;
    for (const bool pinned : {false, true}) {
      job.plan.memory.pinned = pinned;
      EXPECT_TRUE(is_close(image_of(checkpoint, job), resident, 0));
    }
  });
}

}  // namespace
}  // namespace kinevox::z_image
