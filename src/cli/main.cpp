// The `kinevox` command. Verbs throw; this file alone turns an Error into words and an exit status.
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <nlohmann/json.hpp>
#include <span>

#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "cli/completion.h"
#include "cli/console.h"
#include "cli/doctor.h"
#include "cli/footage.h"
#include "cli/image.h"
#include "cli/jobs.h"
#include "cli/keys.h"
#include "cli/list.h"
#include "cli/ltx_desktop.h"
#include "cli/manual.h"
#include "cli/pieces.h"
#include "cli/ps.h"
#include "cli/pull.h"
#include "cli/qualify.h"
#include "cli/rm.h"
#include "cli/say.h"
#include "cli/serve.h"
#include "cli/stop.h"
#include "cli/talk.h"
#include "cli/transcribe.h"
#include "cli/version.h"
#include "cli/video.h"
#include "cli/voices.h"

namespace kinevox {
namespace {

constexpr const char* kExamples = R"(Examples:
  kinevox say "Hello from Kinevox." -o hello.wav
  kinevox say --file chapter.txt -o chapter.mp3
  kinevox video "a fox crossing a frozen lake" -o fox.mp4
  kinevox extend fox.mp4 --seconds 4 --prompt "it reaches the shore"
  kinevox talk --image me.jpg --text "Hello." -o hello.mp4
  kinevox pull qwen3-tts
  kinevox say "In my own voice." --ref-audio me.m4a -o clone.wav

Run `kinevox VERB --help` for a verb's options.)";

void prepare_process() {
  // If a standard stream came closed, the next file opened would take its number and receive what we print.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
  std::signal(SIGPIPE, SIG_IGN);  // A closed pipe is an error like any other.
  std::signal(SIGCHLD, SIG_DFL);  // If it came ignored, a worker's exit status would be lost.
}

// Read from the arguments themselves, since it must be known even when they cannot be parsed.
bool wants_json(std::span<char*> arguments) {
  const auto options_end = std::ranges::find(arguments, std::string_view("--"));
  return std::find(arguments.begin(), options_end, std::string_view("--json")) != options_end;
}

// The innermost, such as `add` of `voices add`.
const CLI::App* chosen_verb(const CLI::App& app) {
  const CLI::App* verb = &app;
  while (!verb->get_subcommands().empty()) verb = verb->get_subcommands().front();
  return verb == &app ? nullptr : verb;
}

// As it is typed: "kinevox voices add".
std::string command_of(const CLI::App& verb) {
  return verb.get_parent() == nullptr ? verb.get_name() : command_of(*verb.get_parent()) + " " + verb.get_name();
}

// The first argument that found no place, or "".
std::string stray_argument(const CLI::App& app) {
  std::vector<std::string> strays = app.remaining(/*recurse=*/true);
  std::erase(strays, "--");
  return strays.empty() ? "" : strays.front();
}

// CLI11's complaints, in plainer words.
Error usage_error(const CLI::App& app, std::string_view complaint) {
  const CLI::App* verb = chosen_verb(app);
  const auto error = [&](std::string cause, std::string_view hint = "") {
    return Error({.code = ErrorCode::invalid_request,
                  .cause = std::move(cause),
                  .remedy = fmt::format("{}See `{} --help`.", hint, command_of(verb ? *verb : app))});
  };
  const std::string stray = stray_argument(app);
  if (stray.starts_with("--")) {
    return error(fmt::format("There is no option {} here.", stray),
                 verb != nullptr && app.remaining_size() > 0 ? "Put options after the verb. " : "");
  }
  if (stray.starts_with('-')) {
    return error(fmt::format("'{}' is not understood.", stray), "Put -- before text that starts with a dash. ");
  }
  if (!stray.empty() && (verb == nullptr || !verb->get_subcommands({}).empty()))
    return error(fmt::format("There is no verb called '{}'.", stray));
  if (!stray.empty()) {
    for (const char* flag : {"--text", "--prompt"}) {
      const CLI::Option* words = verb->get_option_no_throw(flag);
      if (words == nullptr || !words->empty() || words->get_group().empty()) continue;
      return error(fmt::format("The argument '{}' has no place.", stray),
                   fmt::format("Give words after {}, in quotes. ", flag));
    }
    return error(fmt::format("The argument '{}' is one too many.", stray),
                 "Put quotes round words that belong together. ");
  }
  const std::string_view flag = complaint.substr(0, complaint.find(':'));
  if (complaint.ends_with(" missing")) return error(fmt::format("{} needs a value.", flag));
  if (complaint.find("At Most") != std::string_view::npos) return error(fmt::format("{} is given twice.", flag));
  return error(fmt::format("{}.", complaint));
}

// "--top-k: " for the field top_k, if that flag was given or is the one to give.
std::string flag_at_fault(const CLI::App& app, const Error& error) {
  std::string flag = "--" + error.details().field;
  std::ranges::replace(flag, '_', '-');
  const CLI::App* verb = chosen_verb(app);
  const CLI::Option* option = verb != nullptr ? verb->get_option_no_throw(flag) : nullptr;
  if (option == nullptr) return "";
  if (option->empty() && (error.code() != ErrorCode::invalid_request || option->get_group().empty())) return "";
  return flag + ": ";
}

void report(const Error& error, std::string_view flag, bool json) {
  print_note(fmt::format("kinevox: {}{}", flag, error.what()));
  if (!json) return;
  const std::string& field = error.details().field;
  try {
    print_json({{"error",
                 {{"code", to_string(error.code())},
                  {"field", field.empty() ? nlohmann::ordered_json() : nlohmann::ordered_json(field)},
                  {"message", error.what()}}}});
  } catch (const Error& unwritten) {
    print_note(fmt::format("kinevox: {}", unwritten.what()));
  }
}

int fail(const CLI::App& app, const Error& error, bool json) {
  const auto lock = defer_interrupts();
  report(error, flag_at_fault(app, error), json);
  using enum ErrorCode;
  const ErrorCode code = error.code();
  if (code == not_found || code == conflict || code == too_large) return error.details().field.empty() ? 1 : 2;
  return code == invalid_request || code == model_not_found ? 2 : 1;
}

// Answers the two requests that come from a shell's completion and from the installer, and not from people.
bool describe_self(const CLI::App& app, std::span<char*> arguments) {
  const std::string_view request = arguments.empty() ? "" : arguments.front();
  if (request == "--manual" && arguments.size() == 1) {
    print_result(manual_page(app));
    return true;
  }
  if (request == "--complete") write_all(STDOUT_FILENO, completions(app, arguments.subspan(1)), "stdout");
  return request == "--complete";
}

int run(int argc, char** argv) {
  prepare_process();
  const bool json = wants_json({argv, argv + argc});
  exit_on_interrupt([json] { report(Error({.code = ErrorCode::cancelled, .cause = "Stopped."}), "", json); });

  CLI::App app("Kinevox makes video, images and speech on this machine.\n", "kinevox");
  try {
    app.get_formatter()->label("SUBCOMMAND", "VERB");
    app.set_help_flag("-h,--help", "Show this help");
    app.set_version_flag("--version", version_text(), "Show the version, the commit and the engines");
    app.require_subcommand(0, 1);
    for (const auto add :
         {add_say,    add_video, add_retake, add_extend,      add_bridge, add_talk,   add_image, add_transcribe,
          add_voices, add_serve, add_node,   add_ltx_desktop, add_jobs,   add_ps,     add_stop,  add_pull,
          add_list,   add_rm,    add_pieces, add_keys,        add_doctor, add_qualify}) {
      add(app);
    }
    for (CLI::App* verb : app.get_subcommands({})) verb->group("Verbs");
    app.footer(kExamples);  // Last, or the verbs would inherit it.

    if (describe_self(app, {argv + std::min(argc, 1), argv + argc})) return 0;
    if (argc == 2 && std::string_view(argv[1]) == "help") throw CLI::CallForHelp();
    app.parse(argc, argv);
    if (chosen_verb(app) == nullptr) throw CLI::CallForHelp();
    return 0;
  } catch (const CLI::Success& request) {
    // Text such as "-hello" reads as -h and more, and must not pass for a success.
    return stray_argument(app).starts_with('-') ? fail(app, usage_error(app, ""), json) : app.exit(request);
  } catch (const CLI::RuntimeError& reported) {  // The verb has said what is wrong.
    return reported.get_exit_code();
  } catch (const CLI::ParseError& error) {
    return fail(app, usage_error(app, error.what()), json);
  } catch (const std::exception& exception) {
    return fail(app, as_error(exception), json);
  }
}

}  // namespace
}  // namespace kinevox

int main(int argc, char** argv) { return kinevox::run(argc, argv); }
