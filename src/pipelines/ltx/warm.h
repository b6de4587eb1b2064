// What one clip leaves on its device for the next.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "models/ltx/parts.h"
#include "request/video_quantization.h"

namespace kinevox {
class GemmaTokenizer;
}

namespace kinevox::ltx {

class PromptEncoder;

struct WarmText {
  std::string identity;  // Of the files that these came from.
  std::shared_ptr<const GemmaTokenizer> tokenizer;
  std::shared_ptr<const PromptEncoder> encoder;
};

// Each is a kept() loader, once there is one.
struct WarmFinishers {
  Loader<Upscaler> upscaler;
  Loader<AudioDecoder> audio_decoder;
  Loader<Vocoder> vocoder;
  Loader<VideoDecoder> decoder;
};

struct WarmModel {
  // What it all belongs to.
  struct Key {
    std::vector<std::filesystem::path> files;
    Device device;
    VideoQuantization quantization = VideoQuantization::none;

    bool operator==(const Key&) const = default;
  };

  // The finishers are small, and are left out.
  std::int64_t held_bytes() const { return (transformer ? transformer_bytes : 0) + (text.encoder ? text_bytes : 0); }

  Key key;
  std::int64_t transformer_bytes = 0;
  std::int64_t text_bytes = 0;
  std::shared_ptr<const Transformer> transformer;
  WarmText text;
  WarmFinishers finishers;
};

}  // namespace kinevox::ltx
