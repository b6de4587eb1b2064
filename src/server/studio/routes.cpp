#include "server/studio/routes.h"

#include "base/error.h"
#include "hub/hash.h"
#include "server/studio/files.h"

namespace kinevox::studio {
namespace {

using http::Request;
using http::Response;

constexpr const char* kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

// The build embeds no other kinds.
const char* type_of(std::string_view path) {
  if (path.ends_with(".html")) return "text/html; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  return path.ends_with(".svg") ? "image/svg+xml" : "text/javascript; charset=utf-8";
}

Response serve(const Request& request, std::string_view path) {
  const auto file = files().find(path);
  if (file == files().end()) {
    throw Error({.code = ErrorCode::not_found, .cause = "The studio has no such file.", .remedy = "Open it at /."});
  }
  const std::string tag = '"' + sha256(file->second) + '"';
  Response response = request.header("If-None-Match") == tag ? Response::empty(304)
                                                             : Response::text(std::string(file->second), type_of(path));
  return std::move(response)
      .with_header("ETag", tag)
      .with_header("Cache-Control", "no-cache")  // So that a new version never runs with an old one's modules.
      .with_header("Content-Security-Policy", kPolicy)
      .with_header("Referrer-Policy", "same-origin");
}

}  // namespace

void add_routes(http::Routes& routes) {
  const http::Answer unchanged{304, "It still has the ETag in If-None-Match."};
  for (const auto& [path, id] : {std::pair{"/", "getStudio"}, {"/web", "getStudioAtWeb"}}) {
    routes.add({.method = "GET",
                .path = path,
                .id = id,
                .summary = "Open the studio",
                .responses = {{200, "Its page.", {{"text/html"}}}, unchanged},
                .open = true},
               [](const Request& request) { return serve(request, "index.html"); });
  }
  routes.add(
      {.method = "GET",
       .path = "/web/{path*}",
       .id = "getStudioFile",
       .summary = "Give one of the studio's files",
       .parameters = {{"path", http::In::path, "These change from version to version."}},
       .responses = {{200, "The file.", {{"text/*"}, {"image/svg+xml"}}}, unchanged, {404, "There is no such file."}},
       .open = true},
      [](const Request& request) { return serve(request, request.parameter("path")); });
}

}  // namespace kinevox::studio
