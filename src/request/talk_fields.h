// A request for a talking clip on the wire and in the store: the options of `talk`, in snake_case.
#pragma once

#include "request/fields.h"
#include "request/talk.h"

namespace kinevox {

// As read_video_request(). There is speech if there is a `text`, and it has the clip's seed, device and engine.
TalkRequest read_talk_request(Fields& fields, const PathOfUpload& path_of);

// The inverse, with "kind".
nlohmann::ordered_json to_fields(const TalkRequest& request, const UploadOfPath& upload_of);

}  // namespace kinevox
