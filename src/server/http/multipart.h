// multipart/form-data, RFC 7578. Poco's reader is not used: like its reader of heads, it rewrites encoded words.
#pragma once

#include <filesystem>
#include <string>

#include "server/http/body.h"
#include "server/http/form.h"

namespace kinevox::http {

Form read_multipart(Body& body, const std::string& content_type, const std::filesystem::path& spool_folder);

}  // namespace kinevox::http
