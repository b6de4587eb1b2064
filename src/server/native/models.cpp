#include <algorithm>
#include <set>

#include "base/wording.h"
#include "hub/licenses.h"
#include "jobs/capabilities.h"
#include "request/checks.h"
#include "server/native/job_json.h"
#include "server/native/routes.h"
#include "server/submission.h"
#include "server/wire.h"

namespace kinevox::native {
namespace {

using http::kJson;
using http::Request;
using http::Response;
using Json = nlohmann::ordered_json;
using Variant = ModelKind::Variant;

constexpr const char* kModel = R"({
  "id": {"type": "string"},
  "object": {"const": "model"},
  "created": {"const": 0},
  "owned_by": {"const": "local"},
  "kind": {"enum": ["speech", "video", "image", "transcription", "control"],
           "description": "The kind of job that it does. A video job's `control` needs those of the last."},
  "family": {"type": "string", "examples": ["piper", "qwen3_tts", "vibevoice", "ltx"]},
  "variant": {"type": "string", "description": "The kind in `kinevox list --json`."},
  "backend": {"type": ["string", "null"], "description": "The engine. Null if none takes it."},
  "hf_model_id": {"type": ["string", "null"]},
  "aliases": {"type": "array", "items": {"type": "string"}},
  "description": {"type": "string"},
  "license": {"type": "object", "required": ["name", "url", "note"],
              "properties": {"name": {"type": "string"}, "url": {"type": "string"}, "note": {"type": "string"}}},
  "guided": {"type": "boolean", "description": "Whether it takes a video job's steps, negative prompt and scales."},
  "quality_warning": {"type": ["string", "null"], "description": "For quantised video weights."},
  "on_disk": {"type": "boolean"},
  "disk_bytes": {"type": "integer"},
  "download_bytes": {"type": ["integer", "null"]},
  "state": {"enum": ["cold", "warming", "warm"]},
  "runnable": {"type": "boolean", "description": "Whether it will run here, once it is on the disk."},
  "device": {"type": ["string", "null"], "description": "Where."},
  "memory_bytes": {"type": ["integer", "null"], "description": "An estimate."},
  "reason": {"type": ["string", "null"], "description": "Why it will not run."}})";

constexpr const char* kModelList = R"({
  "object": {"const": "list"},
  "data": {"type": "array", "items": {"$ref": "#/components/schemas/Model"}}})";

constexpr const char* kPull = R"({"type": "object", "required": ["model"], "additionalProperties": false,
  "properties": {"model": {"type": "string", "description": "A name from /v1/models, a Piper voice or a hub id."}}})";

constexpr const char* kUnload = R"({"type": "object", "additionalProperties": false,
  "properties": {"model": {"type": "string", "description": "Without one, every model."}}})";

constexpr const char* kUnloaded = R"({"unloaded": {"type": "array", "items": {"type": "string"}}})";

WorkerState state_of(const std::string& model, const std::vector<WorkerStatus>& workers) {
  WorkerState state = WorkerState::cold;
  for (const WorkerStatus& worker : workers) {
    if (worker.model == model) state = std::max(state, worker.state);
  }
  return state;
}

std::string_view job_kind(Variant variant) {
  if (variant == Variant::whisper) return "transcription";
  const bool named = variant == Variant::video || variant == Variant::image || variant == Variant::control;
  return named ? to_string(variant) : "speech";
}

// A served folder is guided if it holds a guided transformer, whatever else it holds.
bool is_guided(const ListedModel& model, const Models& models) {
  if (model.kind.variant != Variant::video) return false;
  if (models.find_served(model.name) == nullptr) {
    const CatalogEntry* entry = find_in_catalog(model.name);
    return entry != nullptr && entry->guided;
  }
  try {
    return models.find_video(model.name, {.text_encoder = false, .guided = true}).guided;
  } catch (const Error&) {
    return false;
  }
}

Json model_json(const ModelOutlook& outlook, WorkerState state, const Models& models) {
  const auto& [model, route, memory_bytes, obstacle] = outlook;
  const std::optional<Device> device = outlook.device();
  const CatalogEntry* entry = model.repository.empty() ? nullptr : find_in_catalog(model.name);
  const License license = license_of(model.kind, model.repository);
  Json aliases = Json::array();
  if (entry != nullptr) std::ranges::copy(entry->aliases, std::back_inserter(aliases));
  return {{"id", model.name},
          {"object", "model"},
          {"created", 0},
          {"owned_by", "local"},
          {"kind", job_kind(model.kind.variant)},
          {"family", family_name(model.kind.variant)},
          {"variant", to_string(model.kind.variant)},
          {"backend", route ? Json(route->engine) : Json()},
          {"hf_model_id", model.repository.empty() ? Json() : Json(model.repository)},
          {"aliases", std::move(aliases)},
          {"description", model.description},
          {"license", {{"name", license.name}, {"url", license.url}, {"note", license.note}}},
          {"guided", is_guided(model, models)},
          {"quality_warning", route && !route->quality_warning.empty() ? Json(route->quality_warning) : Json()},
          {"on_disk", model.state == ListedModel::State::ready},
          {"disk_bytes", model.disk_bytes},
          {"download_bytes", model.download_bytes > 0 ? Json(model.download_bytes) : Json()},
          {"state", to_string(state)},
          {"runnable", device.has_value()},
          {"device", device ? Json(to_string(*device)) : Json()},
          {"memory_bytes", memory_bytes > 0 ? Json(memory_bytes) : Json()},
          {"reason", device ? Json() : Json(obstacle)}};
}

Json all_models(const Services& services) {
  MachineFacts facts = gather_facts(services.runtime, services.settings.preference, /*every_engine=*/false);
  const std::vector<WorkerStatus> workers = services.runtime.workers().status();
  for (const WorkerStatus& worker : workers) {  // An idle worker gives way to a model that needs its memory.
    facts.available_bytes += std::max(worker.memory.resident_bytes, worker.memory.footprint_bytes);
  }
  Json models = Json::array();
  std::vector<ModelOutlook> outlooks = diagnose(facts).models;
  for (const ListedModel& model : facts.models) {  // What control needs runs where its video model does.
    if (model.kind.variant != Variant::control) continue;
    const auto video =
        std::ranges::find(outlooks, kDefaultVideoModel, [](const auto& other) { return other.model.name; });
    if (video != outlooks.end()) outlooks.push_back({model, video->route, /*memory_bytes=*/0, video->obstacle});
  }
  for (const ModelOutlook& outlook : outlooks) {
    models.push_back(model_json(outlook, state_of(outlook.model.name, workers), services.runtime.models()));
  }
  return models;
}

Response get_model(const Request& request, const Services& services) {
  const std::string id = services.runtime.models().id_of(request.parameter("name"));
  std::vector<std::string> known;
  for (const Json& model : all_models(services)) {
    if (known.emplace_back(model["id"]) == id) return Response::json(model);
  }
  throw Error({.code = ErrorCode::model_not_found,
               .field = "model",
               .cause = fmt::format("This server has no model called '{}'.", printable(id)),
               .remedy = suggest(id, known) + "Use a name from GET /v1/models."});
}

Response pull_model(const Request& request, const Services& services) {
  nlohmann::json body = request.json();
  const std::optional<Idempotency> idempotency = idempotency_of(request, body);
  Fields fields(std::move(body));
  const std::optional<std::string> model = fields.word("model");
  fields.finish();
  if (!model) throw refusal("model", "The request names no model.", "Use a name from GET /v1/models.");
  services.runtime.models().check_name(*model);
  if (services.settings.models.served.contains(*model)) {
    throw refusal("model", fmt::format("{} is a folder of this server's, and is not on the hub.", *model),
                  "Use it as it is.");
  }
  const Json stored = {{"kind", "pull"}, {"model", listed_name(*model)}};
  return accepted(services.queue.submit({.kind = "pull", .request = stored.dump(), .idempotency = idempotency}));
}

Response unload_models(const Request& request, const Services& services) {
  Fields fields(request.has_body() ? request.json() : nlohmann::json::object());
  const std::optional<std::string> model = fields.word("model");
  fields.finish();
  if (model) services.runtime.models().check_name(*model);

  WorkerPool& pool = services.runtime.workers();
  std::set<std::string> unloaded;
  for (const WorkerStatus& worker : pool.status()) {
    const bool meant = model ? worker.model == services.runtime.models().id_of(*model) : !worker.model.empty();
    if (meant && pool.unload(worker.model) > 0) unloaded.insert(worker.model);
  }
  return Response::json(Json{{"unloaded", unloaded}});
}

}  // namespace

void add_model_routes(http::Routes& routes, const Services& services) {
  routes.add_schema("Model", record_schema(kModel));
  const http::Answer absent{404, "There is no such model."};

  routes.add({.method = "GET",
              .path = "/v1/models",
              .id = "listModels",
              .summary = "List the models that are served, on the disk or to be pulled",
              .responses = {{200, "All of them.", {{kJson, record_schema(kModelList)}}}}},
             [&services](const Request&) {
               return Response::json(Json{{"object", "list"}, {"data", all_models(services)}});
             });

  routes.add({.method = "GET",
              .path = "/v1/models/{name*}",
              .id = "getModel",
              .summary = "Show a model",
              .parameters = {{"name", http::In::path, "Its id, an alias or its hub id."}},
              .responses = {{200, "The model.", {{kJson, "Model"}}}, absent}},
             [&services](const Request& request) { return get_model(request, services); });

  routes.add({.method = "POST",
              .path = "/v1/models/pull",
              .id = "pullModel",
              .summary = "Download a model, or check and repair one, as a job",
              .parameters = {idempotency_parameter()},
              .body = {{kJson, kPull}},
              .responses = {{202, "The job.", {{kJson, "Job"}}},
                            {200, "The job that this Idempotency-Key made.", {{kJson, "Job"}}},
                            absent,
                            {429, "The queue is full."}}},
             [&services](const Request& request) { return pull_model(request, services); });

  routes.add({.method = "POST",
              .path = "/v1/models/unload",
              .id = "unloadModels",
              .summary = "End a model's workers",
              .description = "An idle worker ends now, and a busy one after its requests.",
              .body = {{kJson, kUnload}},
              .body_optional = true,
              .responses = {{200, "The models that had a worker.", {{kJson, record_schema(kUnloaded)}}}, absent}},
             [&services](const Request& request) { return unload_models(request, services); });
}

}  // namespace kinevox::native
