// What this dialect's routes work with, and the functions that add them. All of it outlives the routes.
#pragma once

#include <cstdint>

#include "server/desktop/preferences.h"
#include "server/desktop/slot.h"
#include "server/desktop/wire.h"
#include "server/services.h"

namespace kinevox::desktop {

// The user's settings at one moment, where the cloud counts as chosen only if there is a key.
struct Choices : Preferences {
  bool has_key = false;
};

struct Backend {
  Choices choices() const;

  // For a request that has none of its own.
  std::uint64_t seed(const Choices& choices) const;

  const Services& services;
  const Launch& launch;
  PreferenceFiles preferences;
  Slot& slot;
};

void add_status_routes(http::Routes& routes, const Backend& backend);
void add_policy_routes(http::Routes& routes, const Backend& backend);
void add_settings_routes(http::Routes& routes, const Backend& backend);
void add_progress_routes(http::Routes& routes, const Backend& backend);
void add_offer_routes(http::Routes& routes, const Backend& backend);
void add_clip_routes(http::Routes& routes, const Backend& backend);
void add_edit_routes(http::Routes& routes, const Backend& backend);
void add_control_routes(http::Routes& routes, const Backend& backend);
void add_image_routes(http::Routes& routes, const Backend& backend);
void add_prompt_routes(http::Routes& routes, const Backend& backend);
void add_model_routes(http::Routes& routes, const Backend& backend);
void add_download_routes(http::Routes& routes, const Backend& backend);
void add_lora_routes(http::Routes& routes, const Backend& backend);
void add_account_routes(http::Routes& routes, const Backend& backend);

}  // namespace kinevox::desktop
