// Where the making of a clip gets its networks. It asks for each when its turn comes and lets go of it afterwards, so
// the loaders alone decide what stays in memory.
#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "weights/block_stack.h"

namespace kinevox::ltx {

class AudioDecoder;
class AudioEncoder;
class Transformer;
class Upscaler;
class VideoDecoder;
class VideoEncoder;
class Vocoder;

template <class Part>
using Loader = std::function<std::shared_ptr<const Part>()>;

struct Parts {
  Device device;
  Loader<VideoEncoder> encoder;  // Like the next, asked for only if there is something to encode.
  Loader<AudioEncoder> audio_encoder;
  Loader<Transformer> transformer;
  Loader<Upscaler> upscaler;  // Used while the transformer is held.
  Loader<AudioDecoder> audio_decoder;
  Loader<Vocoder> vocoder;
  Loader<VideoDecoder> decoder;  // For a preview, also just before the upscaler. No other two parts are held together.
};

// The root of the file that holds each, with the device and the type to compute in. LTX-2.3 has all but the upscaler
// in one file.
struct PartFiles {
  Weights transformer, video_vae, upscaler, audio;
};

// Loaders that read a part anew each time, and give its memory back to the system after its turn. So the transformer
// is gone before decoding begins. `residency` and `progress` are the transformer's.
Parts load_in_turn(const PartFiles& files, const Residency& residency = {}, const LoadProgress& progress = {});

// Loads the part when it is first asked for, and keeps it for as long as any copy of this loader lives.
template <class Part>
Loader<Part> kept(Loader<Part> load) {
  return [load = std::move(load), part = std::make_shared<std::shared_ptr<const Part>>()] {
    if (!*part) *part = load();
    return *part;
  };
}

}  // namespace kinevox::ltx
