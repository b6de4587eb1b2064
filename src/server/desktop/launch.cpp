#include "server/desktop/launch.h"

#include "base/environment.h"
#include "request/checks.h"
#include "server/desktop/preferences.h"
#include "server/http/port.h"
#include "server/settings.h"

namespace kinevox::desktop {
namespace {

constexpr int kUsualPort = 41954;
constexpr const char* kTokenVariable = "LTX_AUTH_TOKEN";

std::string required_variable(const char* name, std::string_view meaning) {
  if (const auto value = environment_variable(name)) return *value;
  throw refusal("", fmt::format("--ltx-desktop needs {}, which LTX Desktop sets for its backend.", name),
                fmt::format("Set it to {}, or use the launcher of `kinevox ltx-desktop install`.", meaning));
}

}  // namespace

void apply_launch(ServerSettings& settings) {
  const Launch& launch = settings.desktop.emplace(
      Launch{.data_folder = std::filesystem::absolute(required_variable("LTX_APP_DATA_DIR", "its data folder")),
             .admin_token = environment_variable("LTX_ADMIN_TOKEN").value_or(""),
             .dev_mode = environment_variable("LTX_DEV_MODE") == "1"});
  settings.http.api_key = required_variable(kTokenVariable, "a secret that clients must send");
  settings.http.host = "127.0.0.1";
  settings.http.port = kUsualPort;
  settings.http.allowed_origins = {"http://localhost:5173", "http://127.0.0.1:5173"};
  settings.http.for_application = true;
  settings.speech.lazy_load = true;
  settings.models.only.reset();
  settings.cluster = {};  // Other machines cannot read the files that its requests name.
  settings.hub.first_model_folder = [files = PreferenceFiles(launch, settings.home)] {
    return files.read().models_folder;
  };
}

void check_launch(const ServerSettings& settings) {
  if (http::faces_network(settings.http)) {
    throw refusal("host", "LTX Desktop's requests name local files, so no other machine may send them.",
                  "Leave out either this or --ltx-desktop.");
  }
  if (settings.http.api_key != environment_variable(kTokenVariable)) {
    throw refusal("api_key", fmt::format("With --ltx-desktop the key is {}.", kTokenVariable), "Leave this out.");
  }
}

}  // namespace kinevox::desktop
