// Hugging Face sign-in. Its browser flow is registered to the application's makers, so ours is the token that Kinevox
// has anyway.
#include <fmt/core.h>

#include "server/desktop/backend.h"

namespace kinevox::desktop {
namespace {

constexpr const char* kNoSignIn = "Kinevox does not sign in through a browser.";
constexpr const char* kUseToken = "Save a token with `kinevox keys set hub`, and start LTX Desktop again.";

Json sign_out(const HubToken& token) {
  if (token.value.empty()) return {{"status", "logged_out"}};
  throw failure(409, "", fmt::format("The token is the one in {}, which is not only this application's.", token.source),
                "Remove it there.");
}

}  // namespace

void add_account_routes(http::Routes& routes, const Backend& backend) {
  const HubSettings& hub = backend.services.settings.hub;
  serve(routes, operation("GET", "/api/auth/huggingface/status"), [&](const http::Request&) {
    return Json{{"status", hub.token().value.empty() ? "not_authenticated" : "authenticated"}};
  });
  serve(routes, operation("POST", "/api/auth/huggingface/login"),
        [](const http::Request&) -> Json { throw not_offered(kNoSignIn, kUseToken); });
  serve(routes, operation("POST", "/api/auth/huggingface/logout"),
        [&](const http::Request&) { return sign_out(hub.token()); });

  http::Operation callback = operation("GET", "/api/auth/huggingface/callback");
  callback.open = true;
  routes.add(callback, [](const http::Request&) {
    return http::Response::text(
        fmt::format("<!doctype html><title>Kinevox</title><p>{} {}</p>\n", kNoSignIn, kUseToken),
        "text/html; charset=utf-8");
  });
}

}  // namespace kinevox::desktop
