#include "hub/settings.h"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <initializer_list>
#include <sstream>

#include "base/config.h"
#include "base/error.h"
#include "base/files.h"
#include "base/secrets.h"
#include "hub/wording.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using Variables = HubSettings::Variables;

struct Setting {
  std::string name;
  std::string value;
};

std::optional<Setting> first_set(const Variables& variable, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const auto value = variable(name)) return Setting{name, *value};
  }
  return std::nullopt;
}

bool is_true(const std::optional<std::string>& value) {
  const std::string text = lower_case(value.value_or(""));
  return text == "1" || text == "on" || text == "yes" || text == "true";
}

fs::path home_folder(const Variables& variable) {
  if (const auto home = variable("HOME")) return *home;
  const passwd* user = ::getpwuid(::getuid());
  return user != nullptr ? user->pw_dir : ".";
}

// Expands a leading ~, $NAME and ${NAME}, as Python's client does, so that both arrive at the same folder.
fs::path expand(const Variables& variable, std::string path) {
  constexpr const char* kWord = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  if (path == "~" || path.starts_with("~/")) path.replace(0, 1, home_folder(variable).string());
  for (std::size_t at = path.find('$'); at != std::string::npos; at = path.find('$', at)) {
    const bool braced = path[at + 1] == '{';
    const std::size_t begin = at + (braced ? 2 : 1);
    const std::size_t end = std::min(path.find_first_not_of(kWord, begin), path.size());
    const auto value = !braced || path[end] == '}' ? variable(path.substr(begin, end - begin).c_str()) : std::nullopt;
    if (value) path.replace(at, end + (braced ? 1 : 0) - at, *value);
    at += value ? value->size() : 1;
  }
  return fs::absolute(path);
}

fs::path path_or(const Variables& variable, std::initializer_list<const char*> names, const fs::path& fallback) {
  const auto setting = first_set(variable, names);
  return setting ? expand(variable, setting->value) : fs::absolute(fallback);
}

int seconds_or(const Variables& variable, const char* name, int fallback) {
  constexpr double kLongest = 1'000'000;  // libcurl refuses what overflows an int of milliseconds.
  const auto text = variable(name);
  if (!text) return fallback;
  char* end = nullptr;
  const double seconds = std::strtod(text->c_str(), &end);
  if (*end == '\0' && seconds > 0) return static_cast<int>(std::ceil(std::min(seconds, kLongest)));
  throw Error({.code = ErrorCode::invalid_request,
               .cause = fmt::format("{} is '{}', which is not a number of seconds.", name, printable(*text)),
               .remedy = "Set it to a number above 0, or unset it."});
}

std::string without_final_slash(std::string address) {
  while (address.ends_with('/')) address.pop_back();
  return address;
}

void find_tokens(const Variables& variable, const fs::path& home, HubSettings& settings) {
  if (const auto given = first_set(variable, {"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"})) {
    settings.given_token = {visible_ascii(given->value), given->name};
  }
  if (first_set(variable, {"KINEVOX_HOME", "XDG_DATA_HOME", "HOME"}))
    settings.saved_token_file = hub_token_file(data_folder());
  const fs::path file = path_or(variable, {"HF_TOKEN_PATH"}, home / "token");
  if (::access(file.c_str(), R_OK) == 0 && fs::is_regular_file(file))
    settings.login_token = {read_secret(file), file.string()};
}

// The folder that a user of LTX Desktop has chosen. Like that program, this passes over settings that it cannot read.
std::optional<fs::path> moved_models(const fs::path& settings) {
  if (::access(settings.c_str(), R_OK) != 0) return std::nullopt;
  try {
    const fs::path folder = Config::load(settings)["models_dir"].value_or<std::string>("");
    return folder.is_absolute() ? std::optional(folder) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<fs::path> find_model_folders(const Variables& variable) {
  std::vector<fs::path> folders;
  std::istringstream listed(variable("KINEVOX_MODEL_PATH").value_or(""));
  for (std::string folder; std::getline(listed, folder, ':');) {
    if (!folder.empty()) folders.push_back(expand(variable, folder));
  }
  const fs::path home = fs::absolute(home_folder(variable));
  const fs::path data = path_or(variable, {"XDG_DATA_HOME"}, home / ".local/share");
  for (const fs::path& parent : {data, home / "Library/Application Support"}) {
    if (const auto moved = moved_models(parent / "LTXDesktop/settings.json")) folders.push_back(*moved);
    folders.push_back(parent / "LTXDesktop/models");
  }
  for (const char* program : {"ComfyUI", "comfy/ComfyUI", "Documents/ComfyUI", "Documents/comfy/ComfyUI"}) {
    folders.push_back(home / program / "models");
  }
  return folders;
}

}  // namespace

HubToken HubSettings::token() const {
  if (!given_token.value.empty()) return given_token;
  const HubToken saved = {read_secret(saved_token_file), "Kinevox's settings"};
  return saved.value.empty() ? login_token : saved;
}

HubSettings HubSettings::from_environment(const Variables& variable) {
  HubSettings settings;
  settings.endpoint = without_final_slash(variable("HF_ENDPOINT").value_or("https://huggingface.co"));
  settings.github_endpoint =
      without_final_slash(variable("KINEVOX_GITHUB_ENDPOINT").value_or("https://api.github.com"));
  settings.github_token = visible_ascii(variable("KINEVOX_GITHUB_TOKEN").value_or(""));
  settings.ltx_endpoint = without_final_slash(variable("KINEVOX_LTX_ENDPOINT").value_or("https://api.ltx.video"));
  if (first_set(variable, {"KINEVOX_HOME", "XDG_DATA_HOME", "HOME"}))
    settings.ltx_key_file = kinevox::ltx_key_file(data_folder());

  const fs::path caches = path_or(variable, {"XDG_CACHE_HOME"}, home_folder(variable) / ".cache");
  const fs::path home = path_or(variable, {"HF_HOME"}, caches / "huggingface");
  settings.cache = path_or(variable, {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, home / "hub");

  if (!is_true(variable("HF_HUB_DISABLE_IMPLICIT_TOKEN"))) find_tokens(variable, home, settings);
  if (const auto offline = first_set(variable, {"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"})) {
    if (is_true(offline->value)) settings.offline = offline->name;
  }
  settings.metadata_timeout = seconds_or(variable, "HF_HUB_ETAG_TIMEOUT", settings.metadata_timeout);
  settings.download_timeout = seconds_or(variable, "HF_HUB_DOWNLOAD_TIMEOUT", settings.download_timeout);
  settings.symlinks = !is_true(variable("HF_HUB_DISABLE_SYMLINKS"));
  settings.progress_bars = !is_true(variable("HF_HUB_DISABLE_PROGRESS_BARS"));
  if (const auto file = first_set(variable, {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"})) {
    settings.certificate_file = file->value;
  }
  settings.certificate_folder = variable("SSL_CERT_DIR").value_or("");
  settings.model_folders = find_model_folders(variable);
  return settings;
}

}  // namespace kinevox
