// Times streams of Qwen3-TTS in a warm batch, from a text's tokens to samples on the host, and prints JSON.
//
// usage: bench-streams FOLDER DEVICE QUANTIZE STREAMS FRAMES REQUESTS REQUESTS_A_SECOND
// The model must not stop by itself. Each stream has a text of its own, read whole before its first frame.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "bench/driver.h"
#include "bench/timing.h"
#include "models/qwen3_tts/batch.h"
#include "tensor/engine.h"
#include "tensor/memory.h"
#include "weights/safetensors.h"

namespace kinevox::qwen3_tts {
namespace {

constexpr int kTextTokens = 30;
constexpr double kFrameMilliseconds = 80;

int rounds_on(Device device) { return device == kHost ? 3 : 21; }

Utterance utterance(const Talker& talker, int frames, int seed) {
  std::vector<int> text(kTextTokens);
  std::iota(text.begin(), text.end(), seed % kTextTokens);
  const PromptSpec spec{
      .role = {1, 2, 3}, .speaker = talker.embed_codec(std::vector{0}), .text = text, .layout = TextLayout::whole};
  return {make_prompt(talker, spec), {.max_tokens = frames + 1}, Random(seed)};
}

// For each request, in milliseconds.
struct Timings {
  std::vector<double> first_audio;  // From its arrival,
  std::vector<double> last_audio;   // likewise.
  std::vector<double> stall;        // The longest that its sound was late, had it played from its first samples.
  std::vector<float> samples;       // Of the first request.

  std::string json(int frames) const {
    return fmt::format(R"({{"first_p50": {}, "first_p95": {}, "slowest_speed": {}, "longest_stall": {}}})",
                       percentile(first_audio, 0.5), percentile(first_audio, 0.95),
                       frames * kFrameMilliseconds / percentile(last_audio, 1), percentile(stall, 1));
  }
};

// Requests join between steps, as in a worker, and their times count from when they were due.
Timings serve(Batch& batch, const Talker& talker, const CodecDecoder& codec, const std::vector<double>& arrivals,
              int frames) {
  const std::size_t count = arrivals.size();
  Timings timings{std::vector<double>(count), std::vector<double>(count), std::vector<double>(count)};
  std::vector<std::shared_ptr<Stream>> streams;
  std::vector<int> heard(count);
  const double start = now_in_milliseconds();
  const auto since = [&](std::size_t request) { return now_in_milliseconds() - start - arrivals[request]; };
  for (std::size_t finished = 0; finished < count;) {
    while (streams.size() < count && since(streams.size()) >= 0) {
      streams.push_back(batch.join(utterance(talker, frames, static_cast<int>(streams.size()))));
      streams.back()->listen(codec.start());
    }
    if (!batch.step()) std::this_thread::yield();
    for (std::size_t i = 0; i < streams.size(); ++i) {
      if (!streams[i]) continue;
      if (const std::vector<float> samples = streams[i]->take_samples(); !samples.empty()) {
        if (i == 0) timings.samples.insert(timings.samples.end(), samples.begin(), samples.end());
        timings.last_audio[i] = since(i);
        if (heard[i] == 0) timings.first_audio[i] = timings.last_audio[i];
        const double needed = timings.first_audio[i] + heard[i] * kFrameMilliseconds;
        timings.stall[i] = std::max(timings.stall[i], timings.last_audio[i] - needed);
        heard[i] = streams[i]->played();
      }
      if (!streams[i]->finished()) continue;
      streams[i]->utterance().check();
      if (heard[i] != frames) throw std::runtime_error("the model stopped early");
      streams[i].reset();
      ++finished;
    }
  }
  return timings;
}

// A Poisson process.
std::vector<double> random_arrivals(int count, double a_second) {
  std::vector<double> arrivals;
  double time = 0;
  for (const float draw : Random(0).uniform(count)) arrivals.push_back(time -= 1000 * std::log1p(-draw) / a_second);
  return arrivals;
}

// A frame for each of so many streams, without the codec.
std::vector<std::string> step_times(const Talker& talker, int most) {
  const int rounds = rounds_on(talker.device());
  FrameBatch batch(talker, most);
  std::vector<std::string> times;
  for (int count = 1; count <= most; count *= 2) {
    std::vector<Utterance> all;
    std::vector<Utterance*> members;
    all.reserve(count);
    for (int i = 0; i < count; ++i) {
      members.push_back(&all.emplace_back(utterance(talker, 2 * rounds, i)));
      while (all.back().unread() > 0) batch.read(all.back());
    }
    times.push_back(fmt::format(R"("{}": {})", count, median_milliseconds(rounds, [&] { batch.draw(members); })));
  }
  return times;
}

std::vector<std::string> chunk_times(const CodecDecoder& codec, int groups, int rounds) {
  std::vector<std::string> times;
  for (int count = 1; count <= CodecDecoder::kChunkFrames; count *= 2) {
    CodecDecoder::State state = codec.start();
    const std::vector frames(count, Frame(groups));
    times.push_back(
        fmt::format(R"("{}": {})", count, median_milliseconds(rounds, [&] { to_floats(codec(frames, state)); })));
  }
  return times;
}

void run(const std::vector<std::string>& arguments) {
  const std::filesystem::path folder = arguments.at(0);
  const std::filesystem::path codec_folder = folder / "speech_tokenizer";
  const Device device = parse_device(arguments.at(1)).value();
  open_device(device);
  const ModelConfig config = parse_model_config(Config::load(folder / "config.json"));
  const Weights weights(open_safetensors(folder / "model.safetensors"), device);
  const Quantization quantization = parse_quantization(arguments.at(2));
  const Talker talker(weights.with(quantization), config);
  CodecConfig codec_config = parse_codec_config(Config::load(codec_folder / "config.json"), config);
  codec_config.decoder.half = quantization == Quantization::four_bits;  // As the pipeline's Model has it.
  const CodecDecoder codec(Weights(open_safetensors(codec_folder / "model.safetensors"), device), codec_config);
  const int seats = std::stoi(arguments.at(3));
  const int frames = std::stoi(arguments.at(4));

  Batch batch(talker, codec, seats);
  batch.record();
  const auto served = [&](const std::vector<double>& arrivals, int length) {
    return serve(batch, talker, codec, arrivals, length);
  };
  served({0}, 1);
  std::vector<double> alone(rounds_on(device));
  for (double& time : alone) time = served({0}, 1).first_audio.front();
  const Timings arriving = served(random_arrivals(std::stoi(arguments.at(5)), std::stod(arguments.at(6))), frames);
  const Timings crowd = served(std::vector<double>(seats), frames);
  const std::int64_t peak = peak_memory(device);
  fmt::print(R"({{"first_audio": {}, "arrivals": {}, "crowd": {}, "same_samples": {}, "peak_bytes": {}, )"
             R"("steps": {{{}}}, "chunks": {{{}}}}})"
             "\n",
             percentile(alone, 0.5), arriving.json(frames), crowd.json(frames), arriving.samples == crowd.samples, peak,
             fmt::join(step_times(talker, seats), ", "),
             fmt::join(chunk_times(codec, config.groups, rounds_on(device)), ", "));
}

}  // namespace
}  // namespace kinevox::qwen3_tts

int main(int argc, char** argv) { return kinevox::run_driver(kinevox::qwen3_tts::run, argc, argv); }
