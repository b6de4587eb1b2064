// The groups of fields that several kinds of clip have on the wire.
#pragma once

#include "request/fields.h"
#include "request/video.h"

namespace kinevox {

// What every kind takes: the prompt, the model and its LoRAs, guidance, the resolution and the hardware.
VideoRequest read_clip_fields(Fields& fields, const PathOfUpload& path_of);

// What a clip takes that is not made of footage: `image`, `audio`, `aspect`, `size` and `fps`.
void read_scene_fields(Fields& fields, const PathOfUpload& path_of, VideoRequest& request);

// A member of the list `field`, as "ID", "ID:STRENGTH" or an object.
Lora read_lora(Fields& item, const char* field, const PathOfUpload& path_of);

}  // namespace kinevox
