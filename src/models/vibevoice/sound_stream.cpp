#include "models/vibevoice/sound_stream.h"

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
  for (const Tensor& part : Replay::records_on(decoder_.device()) ? latents : std::vector{concat(latents, 0)}) {
    tails_.push_back(part);
    tails_ = replay_(tails_);
    const std::vector<float> made = to_floats(tails_.back());
    tails_.pop_back();
    samples.insert(samples.end(), made.begin(), made.end());
  }
  return samples;
}

}  // namespace kinevox::vibevoice
