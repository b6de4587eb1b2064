// A request for speech on the wire and in the store: the options of `say`, in snake_case and with the same words.
#pragma once

#include "request/fields.h"
#include "request/speech.h"

namespace kinevox {

// Draws a seed if there is none. Calls neither Fields::finish(), since the caller may read more, nor validate().
SpeechRequest read_speech_request(Fields& fields, const PathOfUpload& path_of);

// The inverse, with "kind". It leaves out `conditioning_cache`, which is the business of whoever runs the request.
nlohmann::ordered_json to_fields(const SpeechRequest& request, const UploadOfPath& upload_of);

}  // namespace kinevox
