// The API key, the hub's token and the LTX cloud's key, which can be set and cleared and never read.
#include "base/secrets.h"

#include "request/checks.h"
#include "server/http/access.h"
#include "server/http/port.h"
#include "server/native/routes.h"
#include "server/wire.h"

namespace kinevox::native {
namespace {

using http::kJson;
using http::Request;
using http::Response;
using Json = nlohmann::ordered_json;

constexpr std::size_t kMostSecretBytes = 1024;

constexpr const char* kSecret = R"({
  "set": {"type": "boolean"},
  "editable": {"type": "boolean", "description": "False if the server was started with one, or may use none."},
  "source": {"enum": ["startup", "saved", "login", null], "description": "`login` is that of `hf auth login`."}})";

constexpr const char* kSettings = R"({
  "api_key": {"$ref": "#/components/schemas/Secret"},
  "hub_token": {"$ref": "#/components/schemas/Secret"},
  "ltx_key": {"$ref": "#/components/schemas/Secret"}})";

constexpr const char* kChange = R"({"type": "object", "additionalProperties": false, "properties": {
  "api_key": {"type": ["string", "null"], "minLength": 1, "maxLength": 1024, "description": "Null clears it."},
  "hub_token": {"type": ["string", "null"], "minLength": 1, "maxLength": 1024, "description": "Null clears it."},
  "ltx_key": {"type": ["string", "null"], "minLength": 1, "maxLength": 1024, "description": "Null clears it."}}})";

struct Secret {
  const char* field;
  std::filesystem::path file;
  bool given = false;     // At start-up, which overrides a saved one.
  bool login = false;     // There is one to fall back on.
  bool required = false;  // It may be replaced, and not cleared.

  bool editable() const { return !given && !file.empty(); }
};

std::array<Secret, 3> secrets_of(const ServerSettings& settings) {
  const HubSettings& hub = settings.hub;
  return {{{.field = "api_key",
            .file = settings.http.saved_key_file,
            .given = !settings.http.api_key.empty(),
            .required = http::faces_network(settings.http)},
           {.field = "hub_token",
            .file = hub.saved_token_file,
            .given = !hub.given_token.value.empty(),
            .login = !hub.login_token.value.empty()},
           {.field = "ltx_key", .file = hub.ltx_key_file}}};
}

Response show(const ServerSettings& settings) {
  Json shown;
  for (const Secret& secret : secrets_of(settings)) {
    const Json source = secret.given                        ? Json("startup")
                        : !read_secret(secret.file).empty() ? Json("saved")
                        : secret.login                      ? Json("login")
                                                            : Json();
    shown[secret.field] = {{"set", !source.is_null()}, {"editable", secret.editable()}, {"source", source}};
  }
  return Response::json(shown);
}

void check_change(const Secret& secret, const std::optional<std::string>& value) {
  const auto conflict = [&](const char* cause, const char* remedy) {
    return Error({.code = ErrorCode::conflict, .field = secret.field, .cause = cause, .remedy = remedy});
  };
  if (!secret.editable()) {
    throw conflict("The server's flags, variables or configuration file decide this.",
                   "Change it there, and start the server again.");
  }
  if (!value && secret.required) {
    throw conflict("Other machines can reach this server, so it needs a key.",
                   "Replace the key, or listen on 127.0.0.1.");
  }
  if (value && (value->empty() || value->size() > kMostSecretBytes)) {
    throw refusal(secret.field, fmt::format("It is empty, or longer than {} characters.", kMostSecretBytes),
                  "Give the whole of it, or null to clear it.");
  }
  if (value) http::check_secret(*value, secret.field);
}

Response change(const Request& request, const ServerSettings& settings) {
  const nlohmann::json body = request.json();
  Fields fields(body);
  std::vector<std::pair<std::filesystem::path, std::string>> changes;
  for (const Secret& secret : secrets_of(settings)) {
    const std::optional<std::string> value = fields.get<std::string>(secret.field);
    if (!body.contains(secret.field)) continue;
    check_change(secret, value);
    changes.emplace_back(secret.file, value.value_or(""));
  }
  fields.finish();
  for (const auto& [file, value] : changes) save_secret(file, value);
  return show(settings);
}

}  // namespace

void add_secret_routes(http::Routes& routes, const Services& services) {
  routes.add_schema("Secret", record_schema(kSecret));
  routes.add_schema("Settings", record_schema(kSettings));

  routes.add({.method = "GET",
              .path = "/v1/settings",
              .id = "getSettings",
              .summary = "Show whether there is an API key, a hub token and an LTX key",
              .responses = {{200, "Never their values.", {{kJson, "Settings"}}}}},
             [&services](const Request&) { return show(services.settings); });

  routes.add({.method = "PATCH",
              .path = "/v1/settings",
              .id = "changeSettings",
              .summary = "Save or clear the API key, the hub token or the LTX key",
              .description = "A change holds from the next request on, and across restarts.",
              .body = {{kJson, kChange}},
              .responses = {{200, "As they are now.", {{kJson, "Settings"}}}, {409, "It cannot be changed here."}}},
             [&services](const Request& request) { return change(request, services.settings); });
}

}  // namespace kinevox::native
