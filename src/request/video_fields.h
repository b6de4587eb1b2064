// A request for video on the wire and in the store: the options of `video`, in snake_case and with the same words.
#pragma once

#include "request/fields.h"
#include "request/video.h"

namespace kinevox {

// Draws a seed if there is none. Calls neither Fields::finish(), since the caller may read more, nor validate().
// `save_embeddings` is a switch on the wire, and becomes an empty path for whoever runs the request to fill in.
VideoRequest read_video_request(Fields& fields, const PathOfUpload& path_of);

// The inverse, with "kind".
nlohmann::ordered_json to_fields(const VideoRequest& request, const UploadOfPath& upload_of);

}  // namespace kinevox
