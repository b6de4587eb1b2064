#include "models/ltx/parts.h"

#include "models/ltx/audio/decoder.h"
#include "models/ltx/audio/encoder.h"
#include "models/ltx/audio/vocoder.h"
#include "models/ltx/transformer/transformer.h"
#include "models/ltx/video_vae/decoder.h"
#include "models/ltx/video_vae/encoder.h"
#include "models/ltx/video_vae/upscaler.h"
#include "tensor/memory.h"

namespace kinevox::ltx {
namespace {

template <class Part, class... Arguments>
Loader<Part> loader(Device device, const Arguments&... arguments) {
  return [=] {
    return std::shared_ptr<const Part>(new Part(arguments...), [device](const Part* part) {
      delete part;
      if (std::uncaught_exceptions() == 0) release_memory(device);  // After a device's failure, this would throw too.
    });
  };
}

}  // namespace

Parts load_in_turn(const PartFiles& files, const Residency& residency, const LoadProgress& progress) {
  const Device device = files.transformer.device();
  const VideoVaeConfig vae = read_video_vae_config(files.video_vae);
  return {.device = device,
          .encoder = loader<VideoEncoder>(device, vae),
          .audio_encoder = loader<AudioEncoder>(device, files.audio),
          .transformer = loader<Transformer>(device, files.transformer, residency, progress),
          .upscaler = loader<Upscaler>(device, files.upscaler, LatentStatistics(vae)),
          .audio_decoder = loader<AudioDecoder>(device, files.audio),
          .vocoder = loader<Vocoder>(device, files.audio),
          .decoder = loader<VideoDecoder>(device, vae)};
}

}  // namespace kinevox::ltx
