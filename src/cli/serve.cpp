#include "cli/serve.h"

#include <CLI/CLI.hpp>
#include <csignal>
#include <future>
#include <memory>

#include "base/interrupt.h"
#include "base/log.h"
#include "cli/console.h"
#include "cli/flags.h"
#include "cli/serve_settings.h"
#include "server/server.h"

namespace kinevox {
namespace {

constexpr const char* kFooter =
    R"(But for --model, each setting is also a variable such as KINEVOX_API_KEY, and a key such as api_key in the file.

Examples:
  kinevox serve
  kinevox serve --model mine=~/models/my-voice --lease-file /tmp/gpu.lock
  KINEVOX_API_KEY=secret kinevox serve --host 0.0.0.0)";

void serve(const ServeFlags& flags) {
  std::signal(SIGHUP, SIG_IGN);  // Jobs go on when the terminal goes away.
  ServerSettings settings = read_server_settings(flags);
  const auto interrupted = std::make_shared<std::promise<void>>();
  const std::future<void> interrupt = interrupted->get_future();
  start_log();
  const Server server(std::move(settings));
  divert_next_interrupt([interrupted] { interrupted->set_value(); });
  print_result(server.url());
  interrupt.wait();
}

}  // namespace

void add_serve(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("serve", "Run the HTTP server, with its queue of jobs");
  const auto given = std::make_shared<ServeFlags>();
  Flags(verb, "Options").name("--config", "FILE", "Settings in TOML [config.toml in KINEVOX_HOME]", given->config);
  for (const ServeOption& option : serve_options()) {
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
  verb.footer(kFooter);
  verb.callback([given] { serve(*given); });
}

}  // namespace kinevox
