#include "cli/manual.h"

#include <CLI/CLI.hpp>

namespace kinevox {
namespace {

constexpr const char* kHead = ".TH KINEVOX 1 \"\" \"Kinevox " KINEVOX_VERSION R"(" "User Commands"
.SH NAME
kinevox \- make speech, images and video with sound on this machine
.SH SYNOPSIS
.B kinevox
.I verb
.RI [ options ]
.SH VERBS
)";

constexpr const char* kTail = R"(.SH ENVIRONMENT
.TP
.B KINEVOX_HOME
Where jobs, voices and settings are kept.
.TP
.B HF_HOME
The Hugging Face cache, which holds the models.
.TP
.B KINEVOX_SERVER
Another machine's server, to run requests on.
.TP
.B KINEVOX_API_KEY
The server's bearer token.
.SH EXIT STATUS
0 for success, 1 for a failure, 2 for a bad request, and 3 if speech was written but some lines failed their check.
.SH SEE ALSO
The full manual is in
.I share/doc/kinevox
under the prefix that Kinevox is installed in.)";

// Text as lines of roff that hold no request and no escape.
std::string plain(std::string_view text) {
  std::string roff = "\\&";
  for (const char c : text) {
    if (c == '\\') {
      roff += "\\e";
    } else if (c == '-') {
      roff += "\\-";
    } else {
      roff += c;
      if (c == '\n') roff += "\\&";
    }
  }
  return roff + '\n';
}

std::string section(const CLI::App& verb, const std::string& command) {
  std::string roff = ".SS\n" + plain(command) + plain(verb.get_description());
  for (const CLI::Option* option : verb.get_options()) {
    if (option->get_group().empty() || option == verb.get_help_ptr()) continue;
    std::string name = option->get_name(/*positional=*/false, /*all_options=*/true);
    if (name.empty()) {
      name = option->get_name(/*positional=*/true);
    } else if (option->get_items_expected_max() > 0) {
      name += ' ' + option->get_type_name();
    }
    roff += ".TP\n.B\n" + plain(name) + plain(option->get_description());
  }
  if (!verb.get_footer().empty()) roff += ".PP\n.nf\n" + plain(verb.get_footer()) + ".fi\n";
  for (const CLI::App* inner : verb.get_subcommands({})) roff += section(*inner, command + ' ' + inner->get_name());
  return roff;
}

}  // namespace

std::string manual_page(const CLI::App& app) {
  std::string roff = kHead;
  for (const CLI::App* verb : app.get_subcommands({})) roff += section(*verb, "kinevox " + verb->get_name());
  return roff + kTail;
}

}  // namespace kinevox
