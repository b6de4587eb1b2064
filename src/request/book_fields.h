// A job of speech on the wire and in the store: the fields of speech_fields.h, and those for making it line by line.
#pragma once

#include "request/book_request.h"
#include "request/fields.h"

namespace kinevox {

// As read_speech_request(). The `document` is taken as it is, whatever its format.
BookRequest read_book_request(Fields& fields, const PathOfUpload& path_of);

// The inverse. A seed that was only drawn is left out.
nlohmann::ordered_json to_fields(const BookRequest& request, const UploadOfPath& upload_of);

}  // namespace kinevox
