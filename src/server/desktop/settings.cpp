// GET and POST /api/settings.
#include <array>

#include "base/secrets.h"
#include "request/checks.h"
#include "server/desktop/backend.h"
#include "server/desktop/versions.h"
#include "server/http/access.h"

namespace kinevox::desktop {
namespace {

struct Setting {
  enum class Type { flag, number, text, key };

  const char* stored;
  const char* shown;
  Type type;
};

using enum Setting::Type;

constexpr auto kSettings = std::to_array<Setting>({
    {"use_torch_compile", "useTorchCompile", flag},
    {"diffusion_stage_cache_enabled", "diffusionStageCacheEnabled", flag},
    {"ltx_api_key", "ltxApiKey", key},
    {"fal_api_key", "falApiKey", key},
    {"gemini_api_key", "geminiApiKey", key},
    {"user_prefers_ltx_api_video_generations", "userPrefersLtxApiVideoGenerations", flag},
    {"user_prefers_fal_api_image_generations", "userPrefersFalApiImageGenerations", flag},
    {"use_local_text_encoder", "useLocalTextEncoder", flag},
    {"prompt_cache_size", "promptCacheSize", number},
    {"prompt_enhancer_enabled_t2v", "promptEnhancerEnabledT2V", flag},
    {"prompt_enhancer_enabled_i2v", "promptEnhancerEnabledI2V", flag},
    {"prompt_enhancer_provider_preference", "promptEnhancerProviderPreference", text},
    {"gemini_model", "geminiModel", text},
    {"seed_locked", "seedLocked", flag},
    {"locked_seed", "lockedSeed", number},
    {"models_dir", "modelsDir", text},
    {"active_ltx_model_id", "activeLtxModelId", text},
    {"use_conv_vae", "useConvVae", flag},
});

Json show_settings(const Backend& backend) {
  const nlohmann::json values = backend.preferences.values();
  const Choices choices = backend.choices();
  Json shown = {{"hasLtxApiKey", choices.has_key}, {"hasFalApiKey", false}, {"hasGeminiApiKey", false}};
  for (const Setting& setting : kSettings) {
    if (setting.type != key) shown[setting.shown] = values.at(setting.stored);
  }
  shown["modelsDir"] = choices.models_folder.string();
  if (find_version(choices.version) == nullptr) shown["activeLtxModelId"] = nullptr;
  return shown;
}

// By the names in settings.json. An empty key is left out, since the contract has it change nothing.
nlohmann::json read_patch(Fields& fields) {
  nlohmann::json patch = nlohmann::json::object();
  for (const Setting& setting : kSettings) {
    const auto take = [&](const auto& value) {
      if (value) patch[setting.stored] = *value;
    };
    for (const char* name : {setting.stored, setting.shown}) {
      if (setting.type == flag) take(fields.get<bool>(name));
      if (setting.type == number) take(fields.get<std::int64_t>(name));
      if (setting.type == text) take(fields.get<std::string>(name));
      if (setting.type == key) take(text_of(fields, name));
    }
  }
  fields.finish();
  Fields given(patch);
  one_of(given, "prompt_enhancer_provider_preference", {"local", "api"});
  one_of(given, "active_ltx_model_id", kVersionIds);
  patch.erase("active_ltx_model_id");  // It has a route of its own, which checks that the model is there.
  http::check_secret(patch.value("ltx_api_key", ""), "ltxApiKey");
  return patch;
}

void check_models_folder(const http::Request& request, const Launch& launch, const std::filesystem::path& folder) {
  if (launch.admin_token.empty() ||
      !http::same_secret(request.header("X-Admin-Token").value_or(""), launch.admin_token)) {
    throw failure(403, "", "Only the application itself may move the models folder.", "Send X-Admin-Token.");
  }
  if (!folder.empty() && !folder.is_absolute()) {
    throw failure(422, "", "The models folder is not given from the root.", "Give its whole path.");
  }
}

Json change(const http::Request& request, const Backend& backend) {
  nlohmann::json patch = read_body(request, read_patch);
  if (patch.contains("models_dir")) check_models_folder(request, backend.launch, patch.value("models_dir", ""));
  if (patch.contains("fal_api_key")) {
    throw not_offered("Kinevox does not use fal, and has not kept this key.", "It makes images on this machine.");
  }
  if (patch.contains("gemini_api_key")) {
    throw not_offered("Kinevox does not use Gemini, and has not kept this key.",
                      "It enhances prompts on this machine, with Gemma 3.");
  }
  if (patch.contains("ltx_api_key")) {
    save_secret(backend.services.settings.hub.ltx_key_file, patch.value("ltx_api_key", ""));
    patch.erase("ltx_api_key");
  }
  backend.preferences.change(patch);
  return {{"status", "ok"}};
}

}  // namespace

void add_settings_routes(http::Routes& routes, const Backend& backend) {
  serve(routes, operation("GET", "/api/settings"), [&](const http::Request&) { return show_settings(backend); });
  serve(routes, operation("POST", "/api/settings"),
        [&](const http::Request& request) { return change(request, backend); });
}

}  // namespace kinevox::desktop
