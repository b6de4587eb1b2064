// The application has no setting for another backend: it runs its own Python on ltx2_server.py, and needs that Python
// for thumbnails too. But it passes its variables on, and Python imports a module `sitecustomize` from PYTHONPATH
// before any script. So the launcher changes none of the application's files, and outlasts its updates.
#include "cli/ltx_desktop.h"

#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <memory>

#include "base/environment.h"
#include "base/output_file.h"
#include "base/platform.h"
#include "cli/console.h"
#include "jobs/machine.h"
#include "request/checks.h"
#include "server/desktop/launch.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

constexpr const char* kHook = R"(# Written by `kinevox ltx-desktop install`.
import os
import sys

if os.path.basename(sys.argv[0]) == "ltx2_server.py":
    program = os.environ["KINEVOX_PROGRAM"]
    try:
        os.execv(program, [program, "serve", "--ltx-desktop", "--exit-with-parent"])
    except OSError as error:
        print(f"Cannot start {program}: {error}. Run `kinevox ltx-desktop install` again.", file=sys.stderr, flush=True)
        os._exit(1)
)";

constexpr const char* kDesktopFooter =
    R"(None of the application's files is changed. Opened as usual, it uses its own backend.

Examples:
  kinevox ltx-desktop install
  kinevox ltx-desktop install ~/Applications/LTX-Desktop.AppImage
  kinevox ltx-desktop uninstall)";

// Those that a menu would not pass on, and that decide where our data and the weights are.
constexpr std::array kKeptVariables = {"KINEVOX_HOME", "KINEVOX_MODEL_PATH", "HF_HOME", "HF_HUB_CACHE"};

bool on_mac() { return this_hardware().apple_silicon; }

fs::path launcher_folder() { return desktop::own_folder(fs::absolute(data_folder())) / "launcher"; }

fs::path menu_entry() {
  const std::optional<std::string> home = environment_variable("HOME");
  if (!home) throw refusal("", "There is no home folder to put a launcher in.", "Set HOME.");
  if (on_mac()) return fs::path(*home) / "Applications" / "LTX Desktop with Kinevox.command";
  return fs::path(environment_variable("XDG_DATA_HOME").value_or(*home + "/.local/share")) / "applications" /
         "kinevox-ltx-desktop.desktop";
}

fs::path find_program(const std::string& given) {
  const char* usual = on_mac() ? "/Applications/LTX Desktop.app" : "/opt/LTX Desktop/ltx-desktop";
  fs::path program = fs::absolute(given.empty() ? usual : given);
  if (fs::is_directory(program / "Contents/MacOS")) program /= "Contents/MacOS/LTX Desktop";
  if (fs::is_regular_file(program) && ::access(program.c_str(), X_OK) == 0) return program;
  throw refusal("", fmt::format("There is no program at {}.", program.string()),
                "Give the path of LTX Desktop's .app, its AppImage or its program, which must be executable.");
}

std::string for_shell(std::string_view text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return word + "'";
}

// An argument of a desktop entry's Exec, whose own escapes are escaped again as those of a string.
std::string for_menu(std::string_view text) {
  std::string word = "\"";
  for (const char c : text) {
    if (c == '"' || c == '`' || c == '$') word += R"(\\)";
    word += c == '\\' ? R"(\\\\)" : c == '%' ? "%%" : c == '\n' ? R"(\n)" : std::string(1, c);
  }
  return word + "\"";
}

std::string launcher_script(const fs::path& program) {
  std::string script = "#!/bin/sh\n# Written by `kinevox ltx-desktop install`.\n";
  for (const char* name : kKeptVariables) {
    const std::optional<std::string> value = environment_variable(name);
    if (!value) continue;
    script += fmt::format("export {}={}\n", name,
                          for_shell(value->starts_with('~') ? *value : fs::absolute(*value).string()));
  }
  return script + fmt::format("export KINEVOX_PROGRAM={}\nexport PYTHONPATH={}\nexec {} \"$@\"\n",
                              for_shell(platform::executable_path().string()), for_shell(launcher_folder().string()),
                              for_shell(program.string()));
}

void write(const fs::path& path, const std::string& text, bool executable) {
  fs::create_directories(path.parent_path());
  OutputFile file(path);
  write_all(file.descriptor(), text, path.string());
  file.commit();
  if (executable) fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
}

void install(const std::string& application) {
  const fs::path folder = launcher_folder(), launcher = folder / "ltx-desktop", entry = menu_entry();
  if (folder.native().find(':') != std::string::npos) {
    throw refusal("", fmt::format("Python cannot be pointed at {}, since it has a colon.", folder.string()),
                  "Set KINEVOX_HOME to another folder.");
  }
  const std::string script = launcher_script(find_program(application));
  write(folder / "sitecustomize.py", kHook, /*executable=*/false);
  write(launcher, script, /*executable=*/true);
  write(entry,
        on_mac() ? script
                 : fmt::format("[Desktop Entry]\nType=Application\nName=LTX Desktop with Kinevox\nExec={}\n"
                               "Icon=ltx-desktop\nCategories=AudioVideo;Video;\n",
                               for_menu(launcher.string())),
        /*executable=*/on_mac());
  print_note("Quit LTX Desktop if it is open. Then open \"LTX Desktop with Kinevox\" among your applications, or run:");
  print_result(launcher.string());
}

void uninstall() {
  const bool removed = fs::remove_all(launcher_folder()) + fs::remove_all(menu_entry()) > 0;
  print_result(removed ? "Removed the launcher. LTX Desktop uses its own backend from its next start."
                       : "There is no launcher to remove.");
}

}  // namespace

void add_ltx_desktop(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("ltx-desktop", "Have LTX Desktop use Kinevox as its backend");
  verb.require_subcommand(1);
  const auto application = std::make_shared<std::string>();
  CLI::App& add = *verb.add_subcommand("install", "Make a launcher that opens it so");
  add.add_option("APP", *application, "Its .app, AppImage or program [where its installer puts it]");
  add.callback([application] { install(*application); });
  verb.add_subcommand("uninstall", "Remove the launcher")->callback(uninstall);
  verb.footer(kDesktopFooter);
}

}  // namespace kinevox
