#include "server/cluster/routes.h"

#include "server/cluster/dispatcher.h"
#include "server/wire.h"

namespace kinevox::cluster {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr const char* kNode = R"({
  "name": {"type": "string"},
  "version": {"type": "string"},
  "devices": {"type": "integer", "description": "How many jobs of each lane it runs at once."},
  "jobs": {"type": "integer", "description": "That it has now."},
  "models": {"type": "array", "items": {"type": "string"}},
  "telemetry": {"$ref": "#/components/schemas/Telemetry"}})";

constexpr const char* kNodes = R"({
  "object": {"const": "list"},
  "data": {"type": "array", "items": {"$ref": "#/components/schemas/Node"}}})";

http::Response list_nodes(const Dispatcher* dispatcher) {
  OrderedJson data = OrderedJson::array();
  for (const NodeStatus& node : dispatcher != nullptr ? dispatcher->roster().nodes() : std::vector<NodeStatus>()) {
    int jobs = 0;
    for (const auto& [lane, count] : node.running) jobs += count;
    data.push_back({{"name", node.name},
                    {"version", node.version},
                    {"devices", node.devices},
                    {"jobs", jobs},
                    {"models", node.models},
                    {"telemetry", OrderedJson::parse(node.telemetry)}});
  }
  return http::Response::json(OrderedJson{{"object", "list"}, {"data", std::move(data)}});
}

}  // namespace

void add_routes(http::Routes& routes, const Services& services) {
  routes.add_schema("Node", record_schema(kNode));
  routes.add({.method = "GET",
              .path = "/v1/nodes",
              .id = "listNodes",
              .summary = "List the machines of the cluster, with their telemetry",
              .responses = {{200,
                             "The server is one. With no cluster there are none.",
                             {{http::kJson, record_schema(kNodes)}}}}},
             [&services](const http::Request&) { return list_nodes(services.dispatcher); });
}

}  // namespace kinevox::cluster
