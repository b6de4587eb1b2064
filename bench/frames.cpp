// Times the frames of a Qwen3-TTS model, as `say` makes them, and prints JSON.
//
// usage: bench-frames FOLDER DEVICE QUANTIZE PROMPT_LENGTH FRAMES TEMPERATURE
// The prompt is the codec embeddings of ids 0, 1, 2 and so on, and no text is queued.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <numeric>
#include <stdexcept>

#include "bench/driver.h"
#include "models/qwen3_tts/frame_batch.h"
#include "tensor/engine.h"
#include "weights/safetensors.h"

namespace kinevox::qwen3_tts {
namespace {

void run(const std::vector<std::string>& arguments) {
  const std::filesystem::path folder = arguments.at(0);
  const Device device = parse_device(arguments.at(1)).value();
  open_device(device);
  const ModelConfig config = parse_model_config(Config::load(folder / "config.json"));
  const Weights weights(open_safetensors(folder / "model.safetensors"), device);
  const Talker talker(weights.with(parse_quantization(arguments.at(2))), config);

  std::vector<int> ids(std::stoi(arguments.at(3)));
  std::iota(ids.begin(), ids.end(), 0);
  const int count = std::stoi(arguments.at(4));
  GenerationConfig generation{.max_tokens = count + 1};
  generation.talker.temperature = generation.predictor.temperature = std::stof(arguments.at(5));
  const Prompt prompt{.prefill = talker.embed_codec(ids), .queue = zeros({1, config.talker.attention.width}, device)};
  FrameBatch batch(talker, 1);
  Utterance utterance(prompt, generation, Random(0));
  while (utterance.unread() > 0) batch.read(utterance);

  const std::vector<Frame>& frames = utterance.frames();
  std::vector<double> times;
  while (std::ssize(frames) < count) {
    if (utterance.ended()) throw std::runtime_error("the model stopped early");
    const auto start = std::chrono::steady_clock::now();
    batch.draw(std::array{&utterance});
    times.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  fmt::print("{{\"milliseconds\": {}, \"frames\": {}}}\n", times[times.size() / 2], frames);
}

}  // namespace
}  // namespace kinevox::qwen3_tts

int main(int argc, char** argv) { return kinevox::run_driver(kinevox::qwen3_tts::run, argc, argv); }
