#pragma once

#include "base/files.h"
#include "server/http/head.h"
#include "server/http/reply.h"

namespace kinevox::http {

// Sends the file, or the range of it that `request` asks for, or a 304.
void send_file(const Descriptor& file, Fields headers, const Head& request, Reply& reply);

}  // namespace kinevox::http
