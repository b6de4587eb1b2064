// Runs a Piper voice on the CPU, on phoneme ids, for as long as requests come.
//
// usage: eval-piper VOICE.onnx
// A request is a line of stdin: SPEAKER NOISE_SCALE LENGTH_SCALE DURATION_NOISE_SCALE SEED ID...
// Its answer is four arrays on stdout, each a uint64 count and that many float32: the seconds taken and the threads
// used, each id's frames, the noise that was drawn, and the samples.
#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <iostream>
#include <iterator>
#include <sstream>

#include "base/files.h"
#include "bench/driver.h"
#include "models/vits/synthesizer.h"
#include "tensor/engine.h"
#include "weights/onnx/piper_voice.h"

namespace kinevox {
namespace {

void write_array(const std::vector<float>& values) {
  const std::uint64_t count = values.size();
  write_all(STDOUT_FILENO, {reinterpret_cast<const char*>(&count), sizeof count}, "stdout");
  write_all(STDOUT_FILENO, {reinterpret_cast<const char*>(values.data()), count * sizeof(float)}, "stdout");
}

void answer(const vits::Synthesizer& voice, std::istringstream request) {
  int speaker = 0;
  vits::Scales scales;
  std::uint64_t seed = 0;
  request >> speaker >> scales.noise >> scales.length >> scales.duration_noise >> seed;
  const std::vector<int> ids(std::istream_iterator<int>(request), {});

  Random random(seed);
  std::vector<float> drawn;
  const auto start = std::chrono::steady_clock::now();
  const vits::Utterance utterance = voice.speak(ids, speaker, scales, [&](std::size_t count) {
    std::vector<float> values = random.normal(count);
    drawn.insert(drawn.end(), values.begin(), values.end());
    return values;
  });
  const std::chrono::duration<float> taken = std::chrono::steady_clock::now() - start;

  write_array({taken.count(), static_cast<float>(engine_info().threads)});
  write_array({utterance.frames.begin(), utterance.frames.end()});
  write_array(drawn);
  write_array(utterance.samples);
}

void run(const std::vector<std::string>& arguments) {
  open_device(kHost);
  const vits::Synthesizer voice(Weights(open_piper_voice(arguments.at(0)), kHost));
  for (std::string line; std::getline(std::cin, line);) answer(voice, std::istringstream(line));
}

}  // namespace
}  // namespace kinevox

int main(int argc, char** argv) { return kinevox::run_driver(kinevox::run, argc, argv); }
