#include "cli/completion.h"

#include <CLI/CLI.hpp>

namespace kinevox {
namespace {

const CLI::App* verb_named(const CLI::App& parent, const std::string& name) {
  const auto found = parent.get_subcommands([&](const CLI::App* verb) { return verb->check_name(name); });
  return found.empty() ? nullptr : found.front();
}

bool takes_value(const CLI::App& verb, const std::string& word) {
  const CLI::Option* option = word.starts_with('-') ? verb.get_option_no_throw(word) : nullptr;
  return option != nullptr && option->get_items_expected_max() > 0;
}

}  // namespace

std::string completions(const CLI::App& app, std::span<char*> words) {
  if (words.empty()) return "";
  const CLI::App* verb = &app;
  bool value_due = false;
  for (const std::string word : words.first(words.size() - 1)) {
    if (word == "--") return "";
    if (const CLI::App* inner = value_due ? nullptr : verb_named(*verb, word)) verb = inner;
    value_due = !value_due && takes_value(*verb, word);
  }
  if (value_due) return "";

  const std::string_view begun = words.back();
  std::string lines;
  const auto offer = [&](const std::string& word, const std::string& help) {
    if (word.starts_with(begun)) lines += word + '\t' + help.substr(0, help.find('\n')) + '\n';
  };
  if (!begun.starts_with('-')) {
    for (const CLI::App* inner : verb->get_subcommands({})) offer(inner->get_name(), inner->get_description());
    return lines;
  }
  for (const CLI::Option* option : verb->get_options()) {
    if (option->get_group().empty()) continue;
    for (const std::string& name : option->get_lnames()) offer("--" + name, option->get_description());
  }
  return lines;
}

}  // namespace kinevox
