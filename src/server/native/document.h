#pragma once

#include "request/book_request.h"
#include "server/inputs.h"

namespace kinevox::native {

// Finds the format of a request's document by its name or its first bytes. Any but an EPUB becomes the request's text.
void open_document(BookRequest& request, const Uploads& uploads, const Inputs& inputs);

}  // namespace kinevox::native
