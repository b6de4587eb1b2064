#include "cli/keys.h"

#include <fmt/core.h>
#include <termios.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/environment.h"
#include "base/interrupt.h"
#include "base/secrets.h"
#include "cli/console.h"
#include "request/checks.h"
#include "text/encoding.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostKeyBytes = 1024;

constexpr const char* kKeysExamples = R"(Examples:
  kinevox keys set ltx
  kinevox keys set hub < token.txt
  kinevox keys clear ltx)";

struct Key {
  const char* name;
  const char* description;
  fs::path (*file)(const fs::path& home);
};

constexpr std::array kKeys = {Key{"ltx", "the LTX cloud's key", ltx_key_file},
                              Key{"hub", "the Hugging Face token", hub_token_file}};

// What was typed is not repeated, since it may be the key itself.
const Key& key_named(const std::string& name) {
  for (const Key& key : kKeys) {
    if (name == key.name) return key;
  }
  throw refusal("", "There is no key of that name.", "Use ltx or hub.");
}

// Keeps what is typed at a terminal off the screen.
class HiddenTyping {
 public:
  HiddenTyping() {
    ::tcgetattr(STDIN_FILENO, &before_);
    termios quiet = before_;
    quiet.c_lflag &= ~static_cast<tcflag_t>(ECHO);
    ::tcsetattr(STDIN_FILENO, TCSANOW, &quiet);
  }
  ~HiddenTyping() { restore(); }

 private:
  void restore() const { ::tcsetattr(STDIN_FILENO, TCSANOW, &before_); }

  termios before_{};
  InterruptCleanup cleanup_{[this] { restore(); }};
};

// Never from an argument, which other users can see and a shell remembers.
std::string read_key(const Key& key) {
  std::optional<HiddenTyping> typing;
  if (::isatty(STDIN_FILENO) != 0) {
    typing.emplace();
    print_note(fmt::format("Paste {}, and press Enter:", key.description));
  }
  std::string bytes;
  for (char c = 0; bytes.size() <= 4 * kMostKeyBytes && ::read(STDIN_FILENO, &c, 1) == 1 && (!typing || c != '\n');) {
    bytes += c;
  }
  std::string text = decode_text(bytes, "The key", "");
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  text.erase(0, text.find_first_not_of(" \t\r\n"));
  if (text.empty() || text.size() > kMostKeyBytes || text != visible_ascii(text)) {
    throw refusal("", fmt::format("A key is one word of ASCII, of up to {} characters.", kMostKeyBytes),
                  "Give just the key, on standard input.");
  }
  return text;
}

void set(const Key& key) {
  const std::string secret = read_key(key);
  fs::create_directories(data_folder());
  save_secret(key.file(data_folder()), secret);
  print_result(fmt::format("Saved {}.", key.description));
}

void clear(const Key& key) {
  save_secret(key.file(data_folder()), "");
  print_result(fmt::format("Cleared {}.", key.description));
}

void list(bool json) {
  nlohmann::ordered_json all;
  for (const Key& key : kKeys) {
    const bool saved = !read_secret(key.file(data_folder())).empty();
    all[key.name] = {{"saved", saved}};
    if (!json) print_result(fmt::format("{}  {:9}  {}", key.name, saved ? "saved" : "not saved", key.description));
  }
  if (json) print_json(all);
}

}  // namespace

void add_keys(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("keys", "Set or clear the LTX cloud's key and the hub's token");
  const auto json = std::make_shared<bool>();
  verb.add_flag("--json", *json, "List them as JSON");
  const auto add = [&](const char* word, const char* help, void (*action)(const Key&)) {
    CLI::App& command = *verb.add_subcommand(word, help);
    const auto name = std::make_shared<std::string>();
    command.add_option("NAME", *name, "ltx or hub")->required();
    command.allow_extras();
    command.callback([&command, name, action] {
      if (command.remaining_size() > 0) {
        throw refusal("", "This takes only the key's name.", "Give the key itself on standard input.");
      }
      action(key_named(*name));
    });
  };
  add("set", "Save a key, which is read from standard input", set);
  add("clear", "Delete a saved key", clear);
  verb.require_subcommand(0, 1);
  verb.footer(kKeysExamples);
  verb.callback([&verb, json] {
    if (verb.get_subcommands().empty()) list(*json);
  });
}

}  // namespace kinevox
