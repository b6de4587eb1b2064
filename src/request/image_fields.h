// A request for a still image on the wire and in the store: the options of `image`, in snake_case.
#pragma once

#include "request/fields.h"
#include "request/image.h"

namespace kinevox {

// As read_video_request().
ImageRequest read_image_request(Fields& fields, const PathOfUpload& path_of);

// The inverse, with "kind".
nlohmann::ordered_json to_fields(const ImageRequest& request, const UploadOfPath& upload_of);

// "png", "jpeg" or "webp", in any case; "jpg" is read too. Anything else is an invalid_request of the field `format`.
ImageFormat parse_image_format(std::string_view name);
std::string_view to_string(ImageFormat format);

}  // namespace kinevox
