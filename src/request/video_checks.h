// The checks of a request for video that need to know its model. The others are validate()'s.
#pragma once

#include "request/video.h"

namespace kinevox {

// Refuses what `model` cannot honour. It reads no file, so the model may have no paths yet.
void check_model(const VideoRequest& request, const VideoModel& model);

// Whether a guided model would move away from a negative prompt, in a track that the request makes.
bool uses_negative_prompt(const VideoRequest& request);

// How the text encoder's layers will be held.
VideoQuantization text_quantization_of(const VideoRequest& request, const VideoModel& model);

}  // namespace kinevox
