#include "cli/serve_settings.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "base/environment.h"
#include "cli/serve_config.h"
#include "request/checks.h"
#include "request/fields.h"
#include "server/http/access.h"
#include "server/speech/names.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostValues = 1000;
constexpr double kYearSeconds = 365 * 86'400;

constexpr auto kOptions = std::to_array<ServeOption>({
    {"host", "ADDRESS", "Where to listen; beyond loopback it needs a key [127.0.0.1]"},
    {"port", "N", "0 takes a free one [8000]"},
    {"model", "NAME=FOLDER",
     "Serve a folder, .onnx or .gguf file by a name, or with NAME alone set the default speech model; repeatable",
     true},
    {"api_key", "KEY", "The bearer token that clients must send [none]"},
    {"allowed_hosts", "NAMES", "Names by which clients may reach a server with no key", true},
    {"allowed_origins", "ORIGINS", "Web pages that may call it, such as http://localhost:5173", true},
    {"device", "NAME", "For requests that leave the choice: auto, cpu, cuda, cuda:N or metal [auto]"},
    {"engine", "NAME", "Likewise: auto, torch or mlx [auto]"},
    {"cpu_devices", "N", "Divide the CPU into this many devices, which run a job each [1]"},
    {"lease_file", "FILE", "The lock to hold while a job runs, on any device [one for each GPU]"},
    {"max_queue", "N", "The most jobs that may be queued or running [1000]"},
    {"retention_days", "X", "Delete jobs and uploads after this long, or never [never]"},
    {"idle_seconds", "X", "End a worker that is unused for this long [300]"},
    {"silence_seconds", "X", "Kill a worker that shows no life for this long [30]"},
    {"stall_seconds", "X", "Kill a worker that makes no progress for this long [1800]"},
    {"cancel_seconds", "X", "Kill a worker that has not obeyed a cancel after this long [0.5]"},
    {"cluster", "URL", "The NATS server through which machines share jobs, such as nats://HOST:4222 [none]"},
    {"cluster_credentials", "FILE", "A NATS .creds file; a password or token goes in the URL"},
    {"cluster_ca", "FILE", "The authority of the NATS server's certificate [the system's]"},
    {"cluster_cert", "FILE", "This machine's certificate, if the NATS server asks for one"},
    {"cluster_key", "FILE", "Its private key"},
    {"node_name", "NAME", "What the cluster calls this machine [its host name]"},
    {"node_seconds", "X", "Give a job to another node once its own is silent for this long [15]"},
    {"only", "MODEL", "Run this model and no other"},
    {"speech_model", "MODEL", "For speech that names no model [the best on the disk]"},
    {"speech_voice", "VOICE", "For /v1/audio and /stream, when they name no voice [the model's]"},
    {"inference_steps", "N", "Likewise, VibeVoice's steps [5]"},
    {"reference_folder", "FOLDER", "Let those routes name recordings in it by path [none]"},
    {"max_concurrent_requests", "N", "The most that those routes speak at once [128]"},
    {"startup_warmup", nullptr, "Load the speech model at the start [if a model or voice is given]"},
    {"lazy_load", nullptr, "Load nothing until it is asked for, whatever --startup-warmup says"},
});

// The variables of groxaxo's VibeVoice server, and their keys. Our own override them.
constexpr auto kOtherVariables = std::to_array<std::pair<const char*, const char*>>({
    {"TTS_MODEL", "speech_model"},
    {"VOICE_PRESET", "speech_voice"},
    {"INFERENCE_STEPS", "inference_steps"},
    {"MAX_CONCURRENT_REQUESTS", "max_concurrent_requests"},
    {"ENABLE_STARTUP_WARMUP", "startup_warmup"},
    {"ENABLE_LAZY_LOAD", "lazy_load"},
});

// Reads one source's values over those of the sources before it.
class Layer {
 public:
  // Relative paths start at `folder`.
  Layer(Fields fields, fs::path folder) : fields_(std::move(fields)), folder_(std::move(folder)) {}

  void apply(ServerSettings& settings) {
    if (const auto host = text("host")) settings.http.host = *host;
    number("port", settings.http.port, 0, 65'535);
    add_models(settings.models);
    if (const auto key = text("api_key")) http::check_secret(settings.http.api_key = *key, "api_key");
    list("allowed_hosts", settings.http.allowed_hosts);
    list("allowed_origins", settings.http.allowed_origins);
    if (const auto device = text("device")) settings.preference.device = parse_device(*device);
    if (const auto engine = text("engine")) check_engine(settings.preference.engine = *engine);
    number("cpu_devices", settings.runtime.cpu_devices, 1, 64);
    if (const auto file = text("lease_file")) settings.runtime.lease_file = path(*file);
    number("max_queue", settings.queue.max_unfinished, 1, 1'000'000);
    read_retention(settings.queue.retention_days);
    number("idle_seconds", settings.runtime.idle_seconds, 0.0, kYearSeconds);
    number("silence_seconds", settings.runtime.timeouts.silence, 1.0, kYearSeconds);
    number("stall_seconds", settings.runtime.timeouts.stall, 1.0, kYearSeconds);
    number("cancel_seconds", settings.runtime.timeouts.cancel, 0.0, 3600.0);
    if (const auto model = text("only")) settings.models.only = model;
    if (const auto model = text("speech_model")) settings.models.default_speech = model;
    read_speech(settings.speech);
    read_cluster(settings.cluster);
    fields_.finish();
  }

 private:
  void read_speech(speech::Settings& settings) {
    if (const auto voice = text("speech_voice")) settings.voice = voice;
    if (const auto steps = fields_.get<int>("inference_steps")) settings.steps = steps;
    check_range("inference_steps", settings.steps, 1, 100);
    if (const auto folder = text("reference_folder")) {
      if (std::error_code absent; !fs::is_directory(settings.reference_folder.emplace(path(*folder)), absent)) {
        throw refusal("reference_folder", fmt::format("{} is not a folder.", *folder), "Make it, or name another.");
      }
    }
    number("max_concurrent_requests", settings.max_concurrent_requests, 1, 256);
    if (const auto on = turned_on("startup_warmup")) settings.startup_warmup = on;
    settings.lazy_load = turned_on("lazy_load").value_or(settings.lazy_load);
  }

  void read_cluster(cluster::Settings& settings) {
    if (const auto url = text("cluster")) settings.url = url;
    if (const auto file = text("cluster_credentials")) settings.credentials = path(*file);
    if (const auto file = text("cluster_ca")) settings.ca = path(*file);
    if (const auto file = text("cluster_cert")) settings.certificate = path(*file);
    if (const auto file = text("cluster_key")) settings.key = path(*file);
    if (const auto name = text("node_name")) settings.node_name = name;
    number("node_seconds", settings.node_seconds, 2.0, 3600.0);
  }

  std::optional<bool> turned_on(const char* key) {
    const std::string word = fields_.is_string(key) ? lower_case(fields_.require<std::string>(key)) : "";
    if (word == "1" || word == "yes" || word == "on") return true;
    if (word == "0" || word == "no" || word == "off") return false;
    return fields_.get<bool>(key);
  }

  // An empty one is most often a shell's unset variable, and must not pass for a key.
  std::optional<std::string> text(const char* key) {
    std::optional<std::string> value = fields_.get<std::string>(key);
    if (value && is_blank(*value)) throw refusal(key, "The value is empty.", "Give one, or leave the setting out.");
    return value;
  }

  template <class T>
  void number(const char* key, T& target, T low, T high) {
    const std::optional<T> value = fields_.get<T>(key);
    check_range(key, value, low, high);
    target = value.value_or(target);
  }

  void read_retention(std::optional<double>& days) {
    const std::optional<std::string> word = fields_.word("retention_days");
    if (word) days = *word == "never" ? std::nullopt : fields_.get<double>("retention_days");
    check_range("retention_days", days, 0.00001, 36'500.0, ", or never");
  }

  // A value may hold several, between commas.
  void list(const char* key, std::vector<std::string>& target) {
    std::vector<Fields> items = fields_.items(key, kMostValues);
    if (!items.empty()) target.clear();
    for (Fields& item : items) {
      auto value = item.require<std::string>(key);
      std::ranges::replace(value, ',', ' ');
      std::istringstream words(value);
      for (std::string word; words >> word;) target.push_back(word);
    }
  }

  void add_models(ModelPolicy& policy) {
    constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    std::set<std::string> names;
    for (Fields& item : fields_.items("model", kMostValues)) {
      const auto value = item.require<std::string>("model");
      if (find_in_catalog(value) != nullptr || speech::means_default_model(value)) {  // As groxaxo's server has it.
        policy.default_speech = value;
        continue;
      }
      const std::size_t end = value.find_first_not_of(kLetters);
      if (end == 0 || end == std::string::npos || value[end] != '=' || end + 1 == value.size()) {
        throw refusal("model", fmt::format("'{}' is not a name and a folder.", value),
                      "Write NAME=FOLDER, with only letters, digits, '.', '_' and '-' in the name.");
      }
      const std::string name = value.substr(0, end);
      const fs::path folder = path(value.substr(end + 1));
      if (!names.insert(name).second) {
        throw refusal("model", fmt::format("Two models are called '{}'.", name), "Give each its own name.");
      }
      policy.served[name] = folder;
    }
  }

  // A shell leaves the tilde of NAME=~/FOLDER as it is, and no shell reads the file.
  fs::path path(const std::string& text) const {
    const std::optional<std::string> home = environment_variable("HOME");
    return fs::absolute(home && text.starts_with("~/") ? fs::path(*home) / text.substr(2) : folder_ / text);
  }

  Fields fields_;
  fs::path folder_;
};

// With no field, which would be reported as a flag.
Error fault_of(std::string_view source, const Error& error) {
  return refusal("", fmt::format("{}: {}", source, error.details().cause), error.details().remedy);
}

void apply_file(const fs::path& file, ServerSettings& settings) {
  Layer layer(Fields(nlohmann::json::parse(read_serve_config(file))), file.parent_path());
  try {
    layer.apply(settings);
  } catch (const Error& error) {
    throw fault_of(fmt::format("{}, {}", file.string(), error.details().field), error);
  }
}

std::string variable_of(const char* key) {
  std::string name = std::string("KINEVOX_") + key;
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
  return name;
}

void apply_variable(const std::string& name, const char* key, const ServeFlags& flags, ServerSettings& settings) {
  if (std::ranges::any_of(flags.values, [&](const auto& flag) { return flag.first == key; })) return;
  try {
    // An empty variable counts as unset, but for the key, whose absence would leave the server open.
    const char* value = std::getenv(name.c_str());
    if (value == nullptr || (*value == '\0' && key != std::string_view("api_key"))) return;
    Layer(Fields::of_text({{key, value}}), "").apply(settings);
  } catch (const Error& error) {
    throw fault_of(name, error);
  }
}

void check_cluster(const ServerSettings& settings) {
  const cluster::Settings& cluster = settings.cluster;
  if (cluster.url && settings.desktop) {
    throw refusal("cluster", "LTX Desktop's backend runs on one machine.", "Leave out --cluster or --ltx-desktop.");
  }
  if (!cluster.url && (cluster.credentials || cluster.ca || cluster.certificate || cluster.key || cluster.node_name ||
                       cluster.node_seconds != cluster::Settings().node_seconds)) {
    throw refusal("cluster", "There are settings for a cluster, and no cluster.", "Give --cluster URL too.");
  }
}

}  // namespace

std::span<const ServeOption> serve_options() { return kOptions; }

bool is_node_option(const ServeOption& option) {
  constexpr auto kShared =
      std::to_array<std::string_view>({"model", "device", "engine", "cpu_devices", "lease_file", "idle_seconds",
                                       "silence_seconds", "stall_seconds", "cancel_seconds", "only", "node_name"});
  return std::ranges::count(kShared, option.key) > 0 || std::string_view(option.key).starts_with("cluster");
}

ServerSettings read_server_settings(const ServeFlags& flags) {
  ServerSettings settings{.home = fs::absolute(data_folder()), .hub = HubSettings::from_environment()};
  settings.http.saved_key_file = api_key_file(settings.home);
  if (const fs::path file = flags.config.value_or(settings.home / "config.toml"); flags.config || fs::exists(file)) {
    apply_file(file, settings);
  }
  for (const auto& [name, key] : kOtherVariables) apply_variable(name, key, flags, settings);
  for (const ServeOption& option : kOptions) {
    if (option.key != std::string_view("model")) apply_variable(variable_of(option.key), option.key, flags, settings);
  }
  if (flags.ltx_desktop) {
    desktop::apply_launch(settings);
    apply_variable("LTX_PORT", "port", flags, settings);
    apply_variable("LTX_FAST_VIDEO_ENGINE", "engine", flags, settings);
  }
  Layer(Fields::of_text(flags.values), "").apply(settings);
  if (flags.ltx_desktop) desktop::check_launch(settings);
  check_cluster(settings);
  if (settings.runtime.cpu_devices > 1 && settings.runtime.lease_file) {
    throw refusal("cpu_devices", "Each CPU device has its own lease, and the lease file is one for all devices.",
                  "Leave out either setting.");
  }
  if (auto& model = settings.models.default_speech;
      model && speech::means_default_model(*model) && !settings.models.served.contains(*model)) {
    model.reset();
  }
  return settings;
}

}  // namespace kinevox
