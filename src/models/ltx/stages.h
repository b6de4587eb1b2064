// From noise to a clip's latents. Footage takes one stage at its own size. Anything else takes a stage at half the
// size, the latent upscaler, and three distilled steps at full size.
#pragma once

#include "models/ltx/conditioning.h"

namespace kinevox::ltx {

// Float32 latents: [frames, height, width, channels] of the picture, and [tokens, channels] of the sound.
Both<Tensor> sample_stages(const Parts& parts, const ClipJob& job, const Conditioning& given, const ClipSink& sink);

}  // namespace kinevox::ltx
