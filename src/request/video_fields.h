// A request for a clip on the wire and in the store: the options of its verb, in snake_case and with the same words.
#pragma once

#include <array>

#include "request/fields.h"
#include "request/video.h"

namespace kinevox {

// What kind_of() gives.
inline constexpr std::array<std::string_view, 4> kVideoKinds = {"video", "retake", "extend", "bridge"};

bool is_video_kind(std::string_view kind);

// Reads only the fields that `kind` takes, and draws a seed if there is none. Calls neither Fields::finish(), since the
// caller may read more, nor validate(). `save_embeddings` is a switch on the wire, and becomes an empty path for
// whoever runs the request to fill in.
VideoRequest read_video_request(Fields& fields, const PathOfUpload& path_of, std::string_view kind = "video");

// The inverse, with "kind".
nlohmann::ordered_json to_fields(const VideoRequest& request, const UploadOfPath& upload_of);

}  // namespace kinevox
