#include "server/desktop/json_file.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/secrets.h"
#include "text/encoding.h"

namespace kinevox::desktop {

using nlohmann::json;

json read_object(const std::filesystem::path& file) {
  if (std::error_code absent; !std::filesystem::is_regular_file(file, absent)) return json::object();
  try {
    json value = json::parse(decode_text(read_file(file), file.string(), ""), nullptr, /*allow_exceptions=*/false);
    return value.is_object() ? value : json::object();
  } catch (const Error&) {
    return json::object();
  }
}

void write_object(const std::filesystem::path& file, const json& object) {
  save_secret(file, object.dump(2, ' ', false, json::error_handler_t::replace));
}

}  // namespace kinevox::desktop
