#include "cli/serve.h"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <future>
#include <memory>

#include "base/interrupt.h"
#include "base/log.h"
#include "cli/console.h"
#include "cli/flags.h"
#include "cli/serve_settings.h"
#include "request/checks.h"
#include "server/cluster/node.h"
#include "server/server.h"

namespace kinevox {
namespace {

constexpr std::chrono::milliseconds kParentCheck(250);

constexpr const char* kServeFooter =
    R"(From --host on, but for --model, each setting is also a variable such as KINEVOX_API_KEY, and a key such as api_key
in the file.

Examples:
  kinevox serve
  kinevox serve --model mine=~/models/my-voice --lease-file /tmp/gpu.lock
  KINEVOX_API_KEY=secret kinevox serve --host 0.0.0.0)";

constexpr const char* kNodeFooter =
    R"(The settings are those of `kinevox serve`, and so are their variables and the file.

Examples:
  kinevox node --cluster nats://10.0.0.1:4222
  KINEVOX_CLUSTER=tls://user:secret@broker.example kinevox node)";

void serve(const ServeFlags& flags) {
  std::signal(SIGHUP, SIG_IGN);  // Jobs go on when the terminal goes away.
  const pid_t parent = ::getppid();
  ServerSettings settings = read_server_settings(flags);
  const auto interrupted = std::make_shared<std::promise<void>>();
  const std::future<void> interrupt = interrupted->get_future();
  start_log();
  const Server server(std::move(settings));
  divert_next_interrupt([interrupted] { interrupted->set_value(); });
  if (flags.ltx_desktop) {
    flush_log();
    print_result("Server running on " + server.url());  // The application looks for these words,
    ::dup2(STDOUT_FILENO, STDERR_FILENO);               // and files each line of stderr as an error.
  } else {
    print_result(server.url());
  }
  if (!flags.exit_with_parent) return interrupt.wait();
  while (::getppid() == parent && interrupt.wait_for(kParentCheck) == std::future_status::timeout) continue;
}

void work_as_node(const ServeFlags& flags) {
  std::signal(SIGHUP, SIG_IGN);
  const ServerSettings settings = read_server_settings(flags);
  if (!settings.cluster.url) {
    throw refusal("cluster", "A node needs the address of its cluster's NATS server.", "Give --cluster URL.");
  }
  const auto interrupted = std::make_shared<std::promise<void>>();
  const std::future<void> interrupt = interrupted->get_future();
  start_log();
  const std::filesystem::path folder = settings.home / "node";
  Runtime runtime(Models(Hub(settings.hub), settings.models), settings.runtime);
  Telemetry telemetry(folder / "profiles");
  const cluster::Exchange exchange(settings.cluster);
  const cluster::Node node(settings, folder, exchange, runtime, telemetry);
  divert_next_interrupt([interrupted] { interrupted->set_value(); });
  print_result(node.name());
  while (interrupt.wait_for(kParentCheck) == std::future_status::timeout) {
    if (!exchange.broker().is_closed()) continue;
    throw Error({.code = ErrorCode::unavailable,
                 .cause = "The cluster's broker no longer takes this node's credentials.",
                 .remedy = "Start the node again with those that it takes now."});
  }
}

void add_settings(CLI::App& verb, const std::shared_ptr<ServeFlags>& given, bool for_node) {
  for (const ServeOption& option : serve_options()) {
    if (for_node && !is_node_option(option)) continue;
    std::string flag = std::string("--") + option.key;
    std::ranges::replace(flag, '_', '-');
    if (option.value_name == nullptr) {
      const auto turn = [given, key = option.key](std::int64_t count) {
        given->values.emplace_back(key, count > 0 ? "true" : "false");
      };
      verb.add_flag_function(flag + ",!--no-" + flag.substr(2), turn, option.help);
      continue;
    }
    const auto store = [given, key = option.key](const CLI::results_t& values) {
      for (const std::string& value : values) given->values.emplace_back(key, value);
      return true;
    };
    verb.add_option(flag, CLI::callback_t(store), option.help)
        ->type_name(option.value_name)
        ->multi_option_policy(option.repeatable ? CLI::MultiOptionPolicy::TakeAll : CLI::MultiOptionPolicy::Throw);
  }
}

}  // namespace

void add_node(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("node", "Take jobs from the servers of a cluster");
  const auto given = std::make_shared<ServeFlags>();
  Flags(verb, "Options").name("--config", "FILE", "Settings in TOML [config.toml in KINEVOX_HOME]", given->config);
  add_settings(verb, given, /*for_node=*/true);
  verb.footer(kNodeFooter);
  verb.callback([given] { work_as_node(*given); });
}

void add_serve(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("serve", "Run the HTTP server, with its queue of jobs");
  const auto given = std::make_shared<ServeFlags>();
  const Flags flags(verb, "Options");
  flags.name("--config", "FILE", "Settings in TOML [config.toml in KINEVOX_HOME]", given->config);
  flags.set("--ltx-desktop", "Also be LTX Desktop's backend, as its LTX_ variables say", given->ltx_desktop, true);
  flags.set("--exit-with-parent", "Stop once the program that started it has ended", given->exit_with_parent, true);
  add_settings(verb, given, /*for_node=*/false);
  verb.footer(kServeFooter);
  verb.callback([given] { serve(*given); });
}

}  // namespace kinevox
