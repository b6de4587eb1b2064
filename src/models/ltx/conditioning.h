// What a job gives of its clip, as latents, and the tracks that a stage starts from.
#pragma once

#include <optional>
#include <vector>

#include "models/ltx/clip.h"

namespace kinevox::ltx {

// What is appended to the picture, or held in it, at one size.
struct StageConditions {
  std::vector<Keyframe> keyframes;
  std::optional<Reference> reference;
};

struct Conditioning {
  Both<Tensor> source;  // Each spans the clip, with zeros beyond the source; or is absent.
  StageConditions half_size, full_size;
};

// Asks only for the encoders that the job needs, one after the other.
Conditioning encode_conditioning(const Parts& parts, const ClipJob& job, const ClipSink& sink);

// From the latents [frames, height, width, channels] and [tokens, channels], masked as the job's source asks.
Both<Track> make_tracks(const Both<Tensor>& latents, const ClipJob& job, const StageConditions& conditions);

}  // namespace kinevox::ltx
