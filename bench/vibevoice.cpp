// Times VibeVoice from tokens to samples, with the defaults and the noise of `say --seed 0`, and prints JSON.
//
// usage: bench-vibevoice FOLDER PRESET DEVICE QUANTIZE CHUNK FRAMES SAMPLES TOKEN...
// It decodes CHUNK frames at a time, ignores the stop, and writes float32 to the file SAMPLES.
#include <algorithm>
#include <fstream>

#include "base/random.h"
#include "base/stopwatch.h"
#include "bench/driver.h"
#include "models/vibevoice/frame_generator.h"
#include "models/vibevoice/sound_stream.h"
#include "tensor/engine.h"
#include "weights/safetensors.h"
#include "weights/torch_file.h"

namespace kinevox::vibevoice {
namespace {

struct Speech {
  std::vector<float> samples;
  double first_audio = 0, decoding = 0, seconds = 0;
};

void run(const std::vector<std::string>& arguments) {
  const std::filesystem::path folder = arguments.at(0);
  const Device device = parse_device(arguments.at(2)).value();
  open_device(device);
  const ModelConfig config = parse_model_config(Config::load(folder / "config.json"));
  const Preset voice(Weights(open_torch_file(arguments.at(1)), kHost), config);
  const Weights weights(open_safetensors(folder / "model.safetensors"), device);
  const Backbone backbone(weights.with(parse_quantization(arguments.at(3))), config);
  const DiffusionHead head(weights, config);
  const AcousticDecoder decoder(weights, config);
  FrameGenerator generator(backbone, head);
  SoundStream sound(decoder);
  const int chunk = std::stoi(arguments.at(4));
  std::vector<int> tokens;
  for (std::size_t i = 7; i < arguments.size(); ++i) tokens.push_back(std::stoi(arguments[i]));

  const auto say = [&](int frames) {
    const Stopwatch clock;
    const Shape shape = {Denoising().steps, config.latent_width};
    Random random = Random(0).fork(0).fork(0);
    generator.begin(voice, tokens, {});
    sound.begin();
    Speech speech;
    for (int made = 0; made < frames; made += chunk) {
      std::vector<Tensor> latents(std::min(chunk, frames - made));
      for (Tensor& latent : latents) {
        latent = generator.draw(from_floats(random.normal(shape[0] * shape[1]), shape, kHost)).latent;
        generator.keep();
      }
      const Stopwatch decoding;
      std::ranges::copy(sound.decode(latents), std::back_inserter(speech.samples));
      speech.decoding += decoding.seconds();
      if (made == 0) speech.first_audio = clock.seconds();
    }
    speech.seconds = clock.seconds();
    return speech;
  };

  say(chunk);  // Warms up.
  const Speech speech = say(std::stoi(arguments.at(5)));
  std::ofstream(arguments.at(6), std::ios::binary)
      .write(reinterpret_cast<const char*>(speech.samples.data()), sizeof(float) * std::ssize(speech.samples));
  fmt::print("{{\"seconds\": {}, \"decoding\": {}, \"first_audio\": {}}}\n", speech.seconds, speech.decoding,
             speech.first_audio);
}

}  // namespace
}  // namespace kinevox::vibevoice

int main(int argc, char** argv) { return kinevox::run_driver(kinevox::vibevoice::run, argc, argv); }
