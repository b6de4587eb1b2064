#include "models/vibevoice/sound_stream.h"

#include "tensor/engine.h"
#include "tensor/ops.h"

namespace kinevox::vibevoice {
namespace {

// From the tails and then the latents, to the new tails and then the samples.
std::vector<Tensor> step(const AcousticDecoder& decoder, const std::vector<Tensor>& inputs) {
  std::vector<Tensor> outputs(inputs.begin(), inputs.end() - 1);
  const Tensor samples = decoder(inputs.back(), outputs);
  outputs.push_back(samples);
  return outputs;
}

}  // namespace

SoundStream::SoundStream(const AcousticDecoder& decoder)
    : decoder_(decoder),
      replay_(decoder.device(), [&decoder](const std::vector<Tensor>& inputs) { return step(decoder, inputs); }) {}

std::vector<float> SoundStream::decode(const std::vector<Tensor>& latents) {
  std::vector<float> samples;
  // Frames share a read of the weights only where a file then still has the samples of a stream.
  for (const Tensor& part : batches_exactly(decoder_.device()) ? std::vector{concat(latents, 0)} : latents) {
    tails_.push_back(part);
    tails_ = replay_(tails_);
    const std::vector<float> made = to_floats(tails_.back());
    tails_.pop_back();
    samples.insert(samples.end(), made.begin(), made.end());
  }
  return samples;
}

}  // namespace kinevox::vibevoice
