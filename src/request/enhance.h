// A request to have Gemma 3 rewrite a short prompt as the detailed one that a model follows best.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "request/placement.h"

namespace kinevox {

struct EnhanceRequest {
  enum class Purpose {
    clip,
    controlled_clip,  // Its motion and framing come from a control video.
    image
  };

  std::string prompt;
  Purpose purpose = Purpose::clip;
  std::optional<std::filesystem::path> image;  // The clip's first frame, or the picture to change.
  std::optional<std::string> model;            // The video model whose Gemma 3 is to do it, if it has one.
  std::uint64_t seed = 0;

  std::optional<Device> device;
  std::string engine = "auto";
  std::optional<Quantization> quantize;      // Of Gemma. Unset, it is held as it is stored.
  std::optional<std::int64_t> memory_limit;  // Bytes, on the device that computes.
  bool allow_low_memory = false;             // As in a VideoRequest.
};

}  // namespace kinevox
