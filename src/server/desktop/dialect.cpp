#include "server/desktop/dialect.h"

#include "base/secrets.h"
#include "request/speech.h"
#include "server/desktop/backend.h"

namespace kinevox::desktop {
namespace {

constexpr std::uint64_t kDevModeSeed = 1000;
constexpr std::uint64_t kSeeds = 2'147'483'647;  // So that any seed can be typed into the application's settings.

}  // namespace

Choices Backend::choices() const {
  Choices now{preferences.read(), !read_secret(services.settings.hub.ltx_key_file).empty()};
  now.cloud_video = now.cloud_video && now.has_key;
  now.cloud_text = now.cloud_text && now.has_key;
  return now;
}

std::uint64_t Backend::seed(const Choices& choices) const {
  return choices.locked_seed.value_or(launch.dev_mode ? kDevModeSeed : random_seed() % kSeeds);
}

struct Dialect::Parts {
  explicit Parts(const Services& services)
      : slot(services, own_folder(services.settings.home) / "generation.json",
             services.settings.desktop->data_folder / "outputs"),
        backend{services, *services.settings.desktop, {*services.settings.desktop, services.settings.home}, slot} {}

  Slot slot;
  const Backend backend;
};

Dialect::Dialect(const Services& services) : parts_(std::make_unique<Parts>(services)) {
  parts_->backend.preferences.adopt_key(services.settings.hub.ltx_key_file);
}

Dialect::~Dialect() = default;

void Dialect::add_routes(http::Routes& routes) const {
  for (const auto add :
       {add_status_routes, add_policy_routes, add_settings_routes, add_progress_routes, add_offer_routes,
        add_clip_routes, add_edit_routes, add_control_routes, add_image_routes, add_prompt_routes, add_model_routes,
        add_download_routes, add_lora_routes, add_account_routes}) {
    add(routes, parts_->backend);
  }
}

}  // namespace kinevox::desktop
