#include <fmt/core.h>

#include "jobs/capabilities.h"
#include "request/reports.h"
#include "server/native/routes.h"
#include "server/speech/defaults.h"
#include "server/submission.h"
#include "server/wire.h"

namespace kinevox::native {
namespace {

using http::kJson;
using http::Request;
using http::Response;
using Json = nlohmann::ordered_json;

constexpr const char* kHealth = R"("status": {"const": "ok"}, "version": {"type": "string"})";

constexpr const char* kRuntime = R"({
  "capabilities": {"type": "array", "items": {"$ref": "#/components/schemas/Capability"}},
  "hardware": {"type": "object", "required": ["apple_silicon", "memory_bytes", "free_disk_bytes"],
               "properties": {"apple_silicon": {"type": "boolean"}, "memory_bytes": {"type": "integer"},
                              "free_disk_bytes": {"type": "integer", "description": "For the model cache."}}},
  "provenance": {"type": "array", "items": {"$ref": "#/components/schemas/Component"}},
  "workers": {"type": "array", "items": {"$ref": "#/components/schemas/Worker"}},
  "leases": {"$ref": "#/components/schemas/Telemetry/properties/leases"},
  "limits": {"type": "object", "additionalProperties": {"type": ["number", "null"]}}})";

constexpr const char* kCapability = R"({
  "capability": {"type": "string", "examples": ["speech", "voice_cloning", "text_to_video"]},
  "model": {"type": "string", "description": "That of a request which names none."},
  "on_disk": {"type": "boolean"},
  "route": {"anyOf": [{"$ref": "#/components/schemas/Route"}, {"type": "null"}]},
  "reason": {"type": "string", "description": "For the route, or for there being none."}})";

constexpr const char* kComponent = R"({
  "component": {"type": "string"},
  "version": {"type": "string"},
  "source": {"type": "string", "description": "The program that holds it."}})";

constexpr const char* kWorker = R"({
  "pid": {"type": "integer"},
  "model": {"type": ["string", "null"], "description": "Null for the one that only checks requests."},
  "engine": {"type": "string"},
  "device": {"type": "string"},
  "quantize": {"type": ["string", "null"], "description": "If its requests named one."},
  "state": {"enum": ["cold", "warming", "warm"]},
  "requests": {"type": "integer"},
  "idle_seconds": {"type": "number"},
  "resident_bytes": {"type": "integer"}})";

std::string telemetry_document(const Services& services) {
  return services.telemetry.document(services.runtime.workers().status(), services.runtime.leases().status());
}

Json capabilities(const Services& services) {
  Json list = Json::array();
  for (const auto& [capability, model, on_disk, route, obstacle] :
       route_capabilities(services.runtime, services.settings.preference)) {
    list.push_back({{"capability", capability},
                    {"model", model},
                    {"on_disk", on_disk},
                    {"route", route ? to_json(*route) : Json()},
                    {"reason", route ? route->reason : obstacle}});
  }
  return list;
}

Json provenance(const Services& services) {
  const auto component = [](const std::string& name, const std::string& version, const std::filesystem::path& source) {
    return Json{{"component", name}, {"version", version}, {"source", source.string()}};
  };
  Json list = Json::array({component("kinevox", KINEVOX_VERSION, executable_folder() / "kinevox")});
  for (const char* engine : kEngines) {
    if (const auto survey = gather_facts(services.runtime, engine).survey) {
      list.push_back(component(engine, survey->version, services.runtime.workers().program(engine)));
    }
  }
  return list;
}

Json workers(Runtime& runtime) {
  Json list = Json::array();
  for (const WorkerStatus& worker : runtime.workers().status()) {
    list.push_back({{"pid", worker.pid},
                    {"model", worker.model.empty() ? Json() : Json(worker.model)},
                    {"engine", worker.engine},
                    {"device", to_string(worker.device)},
                    {"quantize", worker.quantize ? Json(to_string(*worker.quantize)) : Json()},
                    {"state", to_string(worker.state)},
                    {"requests", worker.requests},
                    {"idle_seconds", to_millisecond(worker.idle_seconds)},
                    {"resident_bytes", worker.memory.resident_bytes}});
  }
  return list;
}

Json limits(const ServerSettings& settings) {
  return {{"max_queue", settings.queue.max_unfinished},
          {"retention_days", or_null(settings.queue.retention_days)},
          {"idle_seconds", settings.runtime.idle_seconds},
          {"silence_seconds", settings.runtime.timeouts.silence},
          {"stall_seconds", settings.runtime.timeouts.stall},
          {"cancel_seconds", settings.runtime.timeouts.cancel},
          {"max_upload_bytes", kMaxUploadBytes},
          {"max_json_bytes", http::kMaxTextBodyBytes},
          {"max_json_depth", http::kMaxJsonDepth},
          {"max_text_bytes", kMaxTextBytes},
          {"max_connections", settings.http.max_connections}};
}

Response show_health(const Services& services) {
  Json health = {{"status", "ok"}, {"version", KINEVOX_VERSION}};
  health.update(speech::health_fields(services));
  return Response::json(health);
}

Response show_runtime(const Services& services) {
  const auto [apple_silicon, memory_bytes] = services.runtime.hardware();
  return Response::json(Json{{"capabilities", capabilities(services)},
                             {"hardware",
                              {{"apple_silicon", apple_silicon},
                               {"memory_bytes", memory_bytes},
                               {"free_disk_bytes", free_disk_bytes(services.settings.hub.cache)}}},
                             {"provenance", provenance(services)},
                             {"workers", workers(services.runtime)},
                             {"leases", Json::parse(telemetry_document(services))["leases"]},
                             {"limits", limits(services.settings)}});
}

}  // namespace

void add_status_routes(http::Routes& routes, const Services& services) {
  routes.add_schema("Capability", record_schema(kCapability));
  routes.add_schema("Component", record_schema(kComponent));
  routes.add_schema("Worker", record_schema(kWorker));
  routes.add_schema("Telemetry", Telemetry::schema());

  if (!services.settings.desktop) {  // That dialect has its own.
    const std::string health = fmt::format("{{{}, {}}}", kHealth, speech::health_properties());
    routes.add({.method = "GET",
                .path = "/health",
                .id = "getHealth",
                .summary = "Show that the server is up",
                .description = "It needs no key, and waits for no job, worker or disk.",
                .responses = {{200, "It is.", {{kJson, record_schema(health)}}}},
                .open = true},
               [&services](const Request&) { return show_health(services); });
  }

  routes.add({.method = "GET",
              .path = "/v1/runtime",
              .id = "getRuntime",
              .summary = "Show what each kind of request would run on, and why",
              .responses = {{200, "With the workers, leases and limits.", {{kJson, record_schema(kRuntime)}}}}},
             [&services](const Request&) { return show_runtime(services); });

  routes.add({.method = "GET",
              .path = "/v1/telemetry",
              .id = "getTelemetry",
              .summary = "Show memory, phases and leases, now and for the last job",
              .responses = {{200, "The figures.", {{kJson, "Telemetry"}}}}},
             [&services](const Request&) { return Response::text(telemetry_document(services), kJson); });

  routes.add({.method = "GET",
              .path = "/metrics",
              .id = "getMetrics",
              .summary = "Give Prometheus its figures",
              .responses = {{200, "In its text format.", {{"text/plain"}}}}},
             [&services](const Request&) {
               return Response::text(services.metrics.text(services.queue, services.runtime),
                                     "text/plain; version=0.0.4; charset=utf-8");
             });
}

}  // namespace kinevox::native
