#include "cli/serve_config.h"

#include <toml++/toml.h>

#include <sstream>

#include "base/files.h"
#include "cli/serve_settings.h"
#include "request/checks.h"
#include "request/speech.h"
#include "text/encoding.h"

namespace kinevox {
namespace {

toml::table parse(const std::filesystem::path& file) {
  try {
    return toml::parse(decode_text(read_file(file), file.string(), ""));
  } catch (const toml::parse_error& error) {
    throw refusal("", fmt::format("{}, line {}: {}.", file.string(), error.source().begin.line, error.description()),
                  "It must be TOML, in which text goes between quotes.");
  } catch (const Error& error) {
    throw blame("", error);
  }
}

// TOML puts every line below [models] into that table. The value is not shown, since it may be the key.
void refuse_settings(const toml::table& models, const std::filesystem::path& file) {
  for (const ServeOption& option : serve_options()) {
    if (!models.contains(option.key)) continue;
    throw refusal("", fmt::format("{} has the setting {} among its models.", file.string(), option.key),
                  "Move it above the line [models].");
  }
}

// To TOML, the unquoted name ltx-2.3 is the key 3 of a table ltx-2.
void list_models(const toml::table& table, const std::string& prefix, toml::array& list) {
  for (const auto& [key, value] : table) {
    const std::string name = prefix + std::string(key.str());
    if (value.is_table()) {
      list_models(*value.as_table(), name + ".", list);
    } else {
      list.push_back(name + "=" + value.value_or(std::string()));
    }
  }
}

}  // namespace

std::string read_serve_config(const std::filesystem::path& file) {
  toml::table table = parse(file);
  if (table.contains("model") || (table.contains("models") && !table["models"].is_table())) {
    throw refusal("", fmt::format("{} does not give its models as a table.", file.string()),
                  "Write a line [models], and under it NAME = \"FOLDER\" for each.");
  }
  if (const toml::table* models = table["models"].as_table()) {
    refuse_settings(*models, file);
    toml::array list;
    list_models(*models, "", list);
    table.erase("models");
    table.insert("model", std::move(list));
  }
  std::ostringstream json;
  json << toml::json_formatter(table);
  return json.str();
}

}  // namespace kinevox
