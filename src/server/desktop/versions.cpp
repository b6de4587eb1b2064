#include "server/desktop/versions.h"

#include <algorithm>

namespace kinevox::desktop {
namespace {

const Version& kUngated = kVersions[1];

std::optional<VideoModel> find_distilled(const Models& models, const std::string& name, bool text_encoder) {
  try {
    VideoModel model = models.find_video(name, {.text_encoder = text_encoder});
    return model.guided ? std::nullopt : std::optional(std::move(model));
  } catch (const Error&) {  // It is not a video model, or not all there.
    return std::nullopt;
  }
}

}  // namespace

const Version* find_version(std::string_view id) {
  const auto* found = std::ranges::find(kVersions, id, &Version::id);
  return found == kVersions.end() ? nullptr : found;
}

Install install_of(const Version& version, const Services& services) {
  const Models& models = services.runtime.models();
  std::vector<std::string> names;
  for (const auto& served : models.policy().served) names.push_back(served.first);
  names.emplace_back(version.model);
  if (version.version == LtxVersion::v2_3) names.emplace_back(find_in_catalog(kRepackRepository)->name);
  for (const std::string& name : names) {
    const std::optional<VideoModel> model = find_distilled(models, name, /*text_encoder=*/false);
    if (!model || model->version != version.version) continue;
    return {&version, name, true, find_distilled(models, name, /*text_encoder=*/true).has_value()};
  }
  return {&version, std::string(version.model), false, false};
}

Install active_install(const Backend& backend, const Choices& choices) {
  std::vector<Install> installs;
  installs.reserve(kVersions.size());
  for (const Version& version : kVersions) installs.push_back(install_of(version, backend.services));
  const auto rank = [&](const Install& install) {
    const Version& version = *install.version;
    if (!install.has_model) return is_on_disk(checkpoint(version.id), backend) ? 2 : &version == &kUngated ? 1 : 0;
    return version.id == choices.version ? 5 : install.has_encoder || choices.cloud_text ? 4 : 3;
  };
  return std::ranges::max(installs, {}, rank);
}

Install require_install(const Backend& backend, const Choices& choices) {
  Install install = active_install(backend, choices);
  if (install.has_model) return install;
  throw failure(409, "NO_DOWNLOADED_LTX_MODEL", "No LTX model is on this machine.",
                "In Settings, download one, or give an LTX key and choose the LTX API for video.");
}

Checkpoints lacking(const Install& install, const Backend& backend, const Choices& choices) {
  Checkpoints absent;
  for (const Checkpoint& each : checkpoints()) {
    const bool wanted =
        each.id == install.version->text_encoder ? !install.has_encoder && !choices.has_key : !install.has_model;
    if (wanted && each.model == install.version->model && !is_on_disk(each, backend)) absent.push_back(&each);
  }
  return absent;
}

bool can_enhance(const Backend& backend) { return install_of(kUngated, backend.services).has_encoder; }

}  // namespace kinevox::desktop
