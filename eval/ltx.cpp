// Runs LTX's networks on a GPU, each on its own input, and writes each result as raw float32 to FOLDER/NAME.f32.
//
// usage: eval-ltx FOLDER f32|bf16 RESIDENT_BLOCKS
// FOLDER holds transformer, video_vae, upscaler, audio and inputs, each as .safetensors; see ltx.py.
#include <fmt/core.h>

#include <fstream>

#include "bench/driver.h"
#include "models/ltx/audio/decoder.h"
#include "models/ltx/audio/vocoder.h"
#include "models/ltx/transformer/transformer.h"
#include "models/ltx/video_vae/decoder.h"
#include "models/ltx/video_vae/encoder.h"
#include "models/ltx/video_vae/upscaler.h"
#include "tensor/engine.h"
#include "weights/safetensors.h"

namespace kinevox::ltx {
namespace {

constexpr Device kGpu{.kind = Device::Kind::cuda};
constexpr double kFps = 24;

void run(const std::vector<std::string>& arguments) {
  const std::filesystem::path folder = arguments.at(0);
  open_device(kGpu);
  const auto file = [&](const std::string& name) {
    const Weights w(open_safetensors(folder / (name + ".safetensors")), kGpu);
    return w.with(arguments.at(1) == "bf16" ? DType::bf16 : DType::f32);
  };
  const Weights inputs = file("inputs").with(DType::f32);
  const auto input = [&](const char* name) { return inputs.tensor(name, inputs.shape(name)); };
  const auto write = [&](const std::string& name, const Tensor& x) {
    const std::vector<float> values = to_floats(x);
    std::ofstream(folder / (name + ".f32"), std::ios::binary)
        .write(reinterpret_cast<const char*>(values.data()),
               static_cast<std::streamsize>(values.size() * sizeof(float)));
  };

  const Transformer transformer(file("transformer"), {.resident = std::stoi(arguments.at(2))});
  Both<Track> tracks = {video_track(input("video"), kFps), audio_track(input("audio"))};
  add_keyframe(tracks.video, {.latent = input("image"), .frame = 0, .strength = 0.7F}, kFps);
  add_keyframe(tracks.video, {.latent = input("image"), .frame = 13, .strength = 1}, kFps);
  const Both<Tensor> velocity =
      transformer({hold_given(tracks.video, tracks.video.latent), tracks.audio.latent}, {0.725F, 0.3F},
                  transformer.prepare(tracks, {input("video_text"), input("audio_text")}))
          .front();
  write("video_velocity", velocity.video);
  write("audio_velocity", velocity.audio);

  const VideoVaeConfig vae = read_video_vae_config(file("video_vae"));
  write("encoder", VideoEncoder(vae)(input("pixels")));
  write("upscaler", Upscaler(file("upscaler"), LatentStatistics(vae))(input("latent")));
  std::vector<Tensor> frames;
  VideoDecoder(vae).decode(
      input("latent"), [&](const Tensor& some) { frames.push_back(some); }, [](double) {});
  write("decoder", concat(frames, 0));

  write("audio_decoder", AudioDecoder(file("audio"))(input("audio")));
  write("vocoder", Vocoder(file("audio"))(input("mel")));
  fmt::print("{{\"gpu\": \"{}\"}}\n", survey_gpus().gpus.at(0).name);
}

}  // namespace
}  // namespace kinevox::ltx

int main(int argc, char** argv) { return kinevox::run_driver(kinevox::ltx::run, argc, argv); }
