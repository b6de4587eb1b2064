// The listing of the models folder, and the library of LoRAs, which holds only what is in that folder.
#include <fmt/core.h>

#include "server/desktop/backend.h"
#include "server/desktop/loras.h"

namespace kinevox::desktop {
namespace {

Json list_files(const http::Request& request, const Backend& backend) {
  const std::optional<std::string> type = request.query("type");
  if (type && type != "lora" && type != "ic-lora") {
    throw failure(400, "", "There is no such type of model.", "Use lora or ic-lora.");
  }
  Json models = Json::array();
  for (const ModelFile& file : scan(backend.preferences.read().models_folder)) {
    if (type && (!file.lora || file.ic_lora != (type == "ic-lora"))) continue;
    models.push_back({{"path", file.path.string()},
                      {"name", file.path.filename().string()},
                      {"kind", "safetensors"},
                      {"size_bytes", file.bytes},
                      {"is_lora", file.lora},
                      {"is_ic_lora", file.ic_lora}});
  }
  return {{"models", models}};
}

Json list_library(const Backend& backend, bool ic_loras) {
  const std::string kind = ic_loras ? "ic_lora" : "lora";
  Json listed = Json::array();
  for (const LibraryItem& item : library(backend.preferences.read().models_folder, ic_loras)) {
    Json ids = Json::array();
    for (const Json& variant : item.entry["download"]["variants"]) ids.push_back(variant.at("id"));
    listed.push_back({{kind, item.entry}, {"downloaded", true}, {"downloaded_variant_ids", ids}});
  }
  return {{kind + "s", listed}};
}

}  // namespace

void add_lora_routes(http::Routes& routes, const Backend& backend) {
  serve(routes, operation("GET", "/api/models", "type"),
        [&](const http::Request& request) { return list_files(request, backend); });
  for (const bool ic_loras : {false, true}) {
    const std::string folder = ic_loras ? "ic-loras" : "loras", path = "/api/" + folder;
    serve(routes, operation("GET", path),
          [&, ic_loras](const http::Request&) { return list_library(backend, ic_loras); });
    serve(routes, operation("POST", path + "/download"), [&, folder](const http::Request&) -> Json {
      throw not_offered(
          "Kinevox does not download LoRAs.",
          fmt::format("Put the file in {}.", (backend.preferences.read().models_folder / folder).string()));
    });
    serve(routes, operation("GET", path + "/download/progress", "sessionId"), [](const http::Request&) -> Json {
      throw failure(404, "UNKNOWN_DOWNLOAD_SESSION",
                    "There is no such download, since Kinevox does not download LoRAs.");
    });
  }
}

}  // namespace kinevox::desktop
